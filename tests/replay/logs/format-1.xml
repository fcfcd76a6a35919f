<?xml version="1.0" ?>

<verbosegc xmlns="http://www.ibm.com/j9/verbosegc" version="tactus-0.1.0">

<?tactus-format 1?>
<?tactus A62000,0,0,tactus-0.1.0,-Xgcpolicy:metronome,4194304,0,0,100,10000,70,3555328,1048576,1,2,2,25273536512,25273536512,x86_64,Linux,6.1.0,4096,not%20used,4096,not%20used,0,16384,256,0,0,3,-Xmx4m,-Xgcthreads1,-Xverbosegclog:format-1.xml?>
<initialized id="1" timestamp="1970-01-01T00:00:00.000">
  <attribute name="gcPolicy" value="-Xgcpolicy:metronome" />
  <attribute name="maxHeapSize" value="0x400000" />
  <attribute name="initialHeapSize" value="0x0" />
  <attribute name="compressedRefs" value="false" />
  <attribute name="pageSize" value="0x1000" />
  <attribute name="pageType" value="not used" />
  <attribute name="requestedPageSize" value="0x1000" />
  <attribute name="requestedPageType" value="not used" />
  <attribute name="gcthreads" value="1" />
  <attribute name="packetListSplit" value="1" />
  <attribute name="splitFreeListSplitAmount" value="1" />
  <attribute name="numaNodes" value="0" />
  <region>
    <attribute name="regionSize" value="16384" />
    <attribute name="regionCount" value="256" />
    <attribute name="arrayletLeafSize" value="0" />
  </region>
  <metronome>
    <attribute name="beatsPerMeasure" value="100" />
    <attribute name="timeInterval" value="10000" />
    <attribute name="targetUtilization" value="70" />
    <attribute name="trigger" value="0x364000" />
    <attribute name="headRoom" value="0x100000" />
  </metronome>
  <system>
    <attribute name="physicalMemory" value="25273536512" />
    <attribute name="addressablePhysicalMemory" value="25273536512" />
    <attribute name="container memory limit set" value="false" />
    <attribute name="numCPUs" value="2" />
    <attribute name="numCPUs active" value="2" />
    <attribute name="architecture" value="x86_64" />
    <attribute name="os" value="Linux" />
    <attribute name="osVersion" value="6.1.0" />
  </system>
  <vmargs>
    <vmarg name="-Xmx4m" />
    <vmarg name="-Xgcthreads1" />
    <vmarg name="-Xverbosegclog:format-1.xml" />
  </vmargs>
</initialized>

<?tactus T5254700?>
<trigger-start id="2" timestamp="1970-01-01T00:00:00.005" />
<?tactus C5254700,1,2,1396864,2797440,4194304?>
<cycle-start id="3" type="global" contextid="0" timestamp="1970-01-01T00:00:00.005" intervalms="5.192" />
<?tactus I5254700,31 M31000 i155000,2981552,81,32,32?>
<?tactus R5440700?>
<?tactus I6323500,31 i186000,2667488,176,32,32 R0?>
<?tactus I7411700,31 i186000,2538112,176,32,32 R0?>
<?tactus I8477400,31 i186000,2407888,176,32,32 R0?>
<?tactus I9405000,31 i186000,2245600,176,32,32 R0?>
<?tactus I10267400,31 i186000,2164512,176,32,32 R0?>
<?tactus I11021400,31 i186000,2083280,128,32,32 R0?>
<?tactus I11684100,31 i186000,2001936,144,32,32 R0?>
<?tactus I12344100,31 i186000,1921008,145,32,32 R0?>
<?tactus I12895700,31 i186000,1888560,173,32,32 R0?>
<?tactus I13443700,31 i186000,1855968,128,32,32 R0?>
<?tactus I14012400,31 i186000,1774880,222,32,32 R0?>
<?tactus I14573900,31 i186000,1758560,177,32,32 R0?>
<?tactus I15137200,31,1 i186000,1709936,176,32,32 R0?>
<?tactus I15585800,31,1 i186000,1661264,170,32,32 R0?>
<?tactus I16057800,31,1 i186000,1661264,143,32,32 R0?>
<?tactus I16580600,31,1 i186000,1612592,193,32,32 R0?>
<?tactus I17043600,31,1 i186000,1563952,159,32,32 R0?>
<?tactus I17478700,31,1 i186000,1515152,128,32,32 R0?>
<?tactus I17939000,31,1 i186000,1450256,142,32,32 R0?>
<?tactus I18368700,31,1 i186000,1434000,163,32,32 R0?>
<?tactus I18823600,31,1 i186000,1401488,143,32,32 R0?>
<?tactus I19077000,31,4 i62000,1401488,700,32,32 R0?>
<?tactus I19601000,31,4 i62000,1401488,700,32,32 R0?>
<?tactus I20125000,31,4 i62000,1401488,700,32,32 R0?>
<?tactus I20649000,31,4 i62000,1401488,700,32,32 R0?>
<?tactus I21173000,31,4 m31000 S31000 i62000,2022912,701,32,32?>
<gc-op id="4" type="heartbeat" contextid="3" timestamp="1970-01-01T00:00:00.021">
  <quanta quantumCount="27" quantumType="mark" minTimeMs="0.062" meanTimeMs="0.165" maxTimeMs="0.186" maxTimestampMs="0.000" />
  <exclusiveaccess-info minTimeMs="0.031" meanTimeMs="0.031" maxTimeMs="0.031" />
  <free-mem type="heap" minBytes="1401488" meanBytes="1849189" maxBytes="2981552" />
  <thread-priority maxPriority="11" minPriority="11" />
</gc-op>
<?tactus R21297000?>
<?tactus I21759000,31,4 i62000,2232032,702,32,32 R0?>
<?tactus I22283000,31,4 s31000 i62000,2232032,479,32,32?>
<gc-op id="5" type="heartbeat" contextid="3" timestamp="1970-01-01T00:00:00.022">
  <quanta quantumCount="2" quantumType="sweep" minTimeMs="0.062" meanTimeMs="0.077" maxTimeMs="0.093" maxTimestampMs="0.524" />
  <exclusiveaccess-info minTimeMs="0.031" meanTimeMs="0.031" maxTimeMs="0.031" />
  <free-mem type="heap" minBytes="2232032" meanBytes="2232032" maxBytes="2232032" />
  <thread-priority maxPriority="11" minPriority="11" />
</gc-op>
<?tactus c22376000,1,2626048,548976,2818048,0,0,0,0,26,0,0,2232032,4194304?>
<cycle-end id="6" type="global" contextid="3" timestamp="1970-01-01T00:00:00.022" />
<?tactus t22376000?>
<trigger-end id="7" timestamp="1970-01-01T00:00:00.022" />

<?tactus R22376000?>
<?tactus T22438000?>
<trigger-start id="8" timestamp="1970-01-01T00:00:00.022" />
<?tactus C22438000,1,4,2626048,2232032,4194304?>
<cycle-start id="9" type="global" contextid="0" timestamp="1970-01-01T00:00:00.022" intervalms="17.183" />
<?tactus Y22438000,4,0,2232032?>
<?tactus I22438000,31,3 M31000 m31000 S31000 s31000 y62000,3548544,32,27 i0,3548544,5353,32,27?>
<gc-op id="10" type="syncgc" timems="0.186" contextid="9" timestamp="1970-01-01T00:00:00.022">
  <syncgc-info reason="system GC" exclusiveaccessTimeMs="0.031" threadPriority="11" />
  <free-mem-delta type="heap" bytesBefore="2232032" bytesAfter="3548544" />
</gc-op>
<?tactus c22624000,1,2626048,645760,2818048,0,0,0,0,26,0,0,3548544,4194304?>
<cycle-end id="11" type="global" contextid="9" timestamp="1970-01-01T00:00:00.022" />
<?tactus t22624000?>
<trigger-end id="12" timestamp="1970-01-01T00:00:00.022" />

<?tactus R22624000?>
<?tactus T22717000?>
<trigger-start id="13" timestamp="1970-01-01T00:00:00.022" />
<?tactus C22717000,1,3,2626048,3548544,4194304?>
<cycle-start id="14" type="global" contextid="0" timestamp="1970-01-01T00:00:00.022" intervalms="0.279" />
<?tactus Y22717000,3,3900000,3548544?>
<?tactus I22717000,31,3 M31000 m31000 S31000 s31000 y62000,3548544,32,27 i0,3548544,5289,32,27?>
<gc-op id="15" type="syncgc" timems="0.186" contextid="14" timestamp="1970-01-01T00:00:00.022">
  <syncgc-info reason="out of memory" totalBytesRequested="3900000" exclusiveaccessTimeMs="0.031" threadPriority="11" />
  <free-mem-delta type="heap" bytesBefore="3548544" bytesAfter="3548544" />
</gc-op>
<?tactus c22903000,1,2626048,645760,2818048,0,0,0,0,26,0,0,3548544,4194304?>
<cycle-end id="16" type="global" contextid="14" timestamp="1970-01-01T00:00:00.022" />
<?tactus t22903000?>
<trigger-end id="17" timestamp="1970-01-01T00:00:00.022" />

<?tactus R22903000?>
<?tactus O22934000,3900000,1,Metronome?>
<out-of-memory id="18" timestamp="1970-01-01T00:00:00.022" memorySpaceName="Metronome" memorySpaceAddress="0000000000000001" />
<?tactus Z22965000,2626048?>
</verbosegc>

