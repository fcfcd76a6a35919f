# The statistics that an embedder can link. They need no third-party library.
tactus_add_objects(tactus_analysis_objects mmu.cpp statistics.cpp statistics_api.cpp tracker.cpp)
tactus_add_library(tactus_analysis OBJECTS tactus_analysis_objects USES tactus)

if(NOT TACTUS_PROGRAMS)
  return()
endif()

find_package(fmt REQUIRED CONFIG)
find_path(TACTUS_RAPIDJSON_DIR rapidjson/writer.h REQUIRED)
find_file(TACTUS_DYGRAPHS dygraph.min.js REQUIRED DOC "The chart library that reports embed"
  PATHS /usr /usr/local
  PATH_SUFFIXES share/javascript/dygraphs lib/node_modules/dygraphs/dist)

function(read_asset variable file)
  file(READ ${file} text)
  string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endfunction()
read_asset(page_template report/report.html)
read_asset(page_style report/report.css)
read_asset(page_script report/report.js)
read_asset(chart_library ${TACTUS_DYGRAPHS})
configure_file(report/assets.cpp.in assets.cpp @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/assets.cpp
  PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)

# The rest of the tactus command's logic.
add_library(tactus_commands STATIC
  range_gate.cpp
  text/escape.cpp text/words.cpp
  judge/findings.cpp judge/heap.cpp judge/limits.cpp judge/targets.cpp
  output/export.cpp output/follow.cpp output/prometheus.cpp output/summary.cpp
  report/page.cpp report/plots.cpp report/profile.cpp ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
tactus_configure(tactus_commands)
target_include_directories(tactus_commands SYSTEM PRIVATE ${TACTUS_RAPIDJSON_DIR})
target_link_libraries(tactus_commands PUBLIC tactus_analysis PRIVATE fmt::fmt Threads::Threads)
