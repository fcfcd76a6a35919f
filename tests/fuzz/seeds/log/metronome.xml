<?xml version="1.0" ?>

<verbosegc xmlns="http://www.ibm.com/j9/verbosegc" version="5e1f0c2">

<initialized id="1" timestamp="2026-03-01T00:00:00.000">
  <attribute name="gcPolicy" value="-Xgcpolicy:metronome" />
  <attribute name="maxHeapSize" value="0x100000" />
  <metronome>
    <attribute name="beatsPerMeasure" value="3000" />
    <attribute name="timeInterval" value="60000" />
    <attribute name="targetUtilization" value="70" />
  </metronome>
  <system>
  </system>
  <vmargs>
    <vmarg name="-Xmx1m" />
  </vmargs>
</initialized>

<trigger-start id="2" timestamp="2026-03-01T00:00:01.000" />
<cycle-start id="3" type="global" contextid="0" timestamp="2026-03-01T00:00:01.000" intervalms="1000.000" />
<gc-op id="4" type="heartbeat" contextid="3" timestamp="2026-03-01T00:00:02.000">
  <quanta quantumCount="12" quantumType="mark" minTimeMs="0.250" meanTimeMs="2.900" maxTimeMs="3.100" maxTimestampMs="80.000" />
  <exclusiveaccess-info minTimeMs="0.010" meanTimeMs="0.030" maxTimeMs="0.070" />
  <references type="weak" cleared="9" />
  <free-mem type="heap" minBytes="1024" meanBytes="4096" maxBytes="65536" />
  <thread-priority maxPriority="11" minPriority="11" />
</gc-op>
<gc-op id="5" type="syncgc" timems="20.500" contextid="3" timestamp="2026-03-01T00:00:03.000">
  <syncgc-info reason="out of memory" totalBytesRequested="4096" exclusiveaccessTimeMs="0.040" threadPriority="11" />
  <free-mem-delta type="heap" bytesBefore="1024" bytesAfter="2048" />
</gc-op>
<cycle-end id="6" type="global" contextid="3" timestamp="2026-03-01T00:00:03.000" />
<out-of-memory id="7" timestamp="2026-03-01T00:00:03.001" memorySpaceName="Metronome" memorySpaceAddress="0000000000C0FFEE" />
<utilization-tracker-overflow id="8" timestamp="2026-03-01T00:00:03.002" utilizationTrackerAddress="0000000000000010" timeSliceDurationArrayAddress="0000000000000020" timeSliceCursor="100" />
<trigger-end id="9" timestamp="2026-03-01T00:00:03.003" />

</verbosegc>
