# How every target is built. Settings go on targets, so a parent project is left alone.

# What a C program must link in order to use a static C++ library.
set(TACTUS_CXX_RUNTIME ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER TACTUS_CXX_RUNTIME INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")

function(tactus_configure target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 23 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF
    CXX_STANDARD 23 CXX_STANDARD_REQUIRED ON CXX_EXTENSIONS OFF CXX_SCAN_FOR_MODULES OFF
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  target_compile_definitions(${target} PRIVATE TACTUS_VERSION="${PROJECT_VERSION}")
  target_compile_options(${target} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wformat=2
    $<$<COMPILE_LANGUAGE:CXX>:-Wnon-virtual-dtor -Woverloaded-virtual>)
endfunction()

# Sources compiled once for both the static and the shared form of a library.
function(tactus_add_objects target)
  add_library(${target} OBJECT ${ARGN})
  tactus_configure(${target})
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

# Makes NAME (static) and NAME_shared from object libraries.
# USES names Tactus libraries, each taken in the matching form; LINKS names other packages' targets.
function(tactus_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "OBJECTS;USES;LINKS")
  list(TRANSFORM arg_OBJECTS REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>" OUTPUT_VARIABLE objects)
  add_library(${name} STATIC ${objects})
  add_library(${name}_shared SHARED ${objects})
  set_target_properties(${name}_shared PROPERTIES
    OUTPUT_NAME ${name} VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LINK_DEPENDS ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${name}_shared PRIVATE
    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
  foreach(object_library IN LISTS arg_OBJECTS)
    target_link_libraries(${object_library} PRIVATE ${arg_LINKS})
  endforeach()
  string(REGEX REPLACE "^tactus_" "" short_name ${name})
  foreach(form "" _shared)
    tactus_configure(${name}${form})
    list(TRANSFORM arg_USES APPEND "${form}" OUTPUT_VARIABLE uses)
    target_link_libraries(${name}${form} PUBLIC ${uses} PRIVATE ${arg_LINKS})
    target_include_directories(${name}${form} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
    add_library(tactus::${short_name}${form} ALIAS ${name}${form})
    set_target_properties(${name}${form} PROPERTIES EXPORT_NAME ${short_name}${form})
  endforeach()
  target_link_libraries(${name} INTERFACE "$<$<LINK_LANGUAGE:C>:${TACTUS_CXX_RUNTIME}>")

  # For Install.cmake.
  set(packages ${arg_LINKS})
  list(FILTER packages INCLUDE REGEX "^[A-Za-z0-9_]+::")
  list(TRANSFORM packages REPLACE "::.*" "")
  list(REMOVE_DUPLICATES packages)
  set_target_properties(${name} PROPERTIES TACTUS_USES "${arg_USES}" TACTUS_PACKAGES "${packages}")
endfunction()

function(tactus_add_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LINKS")
  add_executable(${name} ${arg_SOURCES})
  tactus_configure(${name})
  target_link_libraries(${name} PRIVATE ${arg_LINKS})
endfunction()
