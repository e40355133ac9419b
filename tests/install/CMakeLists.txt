# Funnel as its users get it. Each test is a script that works in a temporary folder.

funnel_add_offload_program(c-api SOURCES project/c/api.c)
add_test(NAME CApi.OrdersTheLanesStreamOnAGpu COMMAND c-api gpu)
set_tests_properties(CApi.OrdersTheLanesStreamOnAGpu PROPERTIES SKIP_RETURN_CODE 77)

# Never built: it tells clang-tidy how to read the outside project.
add_library(outside_project OBJECT EXCLUDE_FROM_ALL
  project/complex.cpp project/loop.c project/mixed.cpp project/sum.c project/twice/twice.cpp)
target_link_libraries(outside_project PRIVATE funnel_pragmas funnel_offload)

# The longest start first.
function(funnel_add_script_test name script seconds)
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script} ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES COST ${seconds} TIMEOUT 900 SKIP_RETURN_CODE 77)
endfunction()

if(FUNNEL_LLVM_VERSION LESS 21)
  funnel_add_script_test(Blackwell.IsRefusedWithTheRemedy blackwell 5)
else()
  funnel_add_script_test(Blackwell.IsBuiltCheckedAndEmulated blackwell 250)
endif()

set(FUNNEL_OTHER_BUILD "" CACHE PATH "A finished build for the other LLVM, to install beside this one")
if(FUNNEL_INSTALL)
  funnel_add_script_test(Install.SharesAMachineWithTheBuildForAnotherLlvm beside 120)
  funnel_add_script_test(Install.IsFetchedAndBuiltByAnotherProject fetched 300)
  funnel_add_script_test(Manual.ExamplesCompileAndRun examples 200)
  funnel_add_script_test(Install.BuildsWithAnLlvmInAnyFolder relocated 150)
  funnel_add_script_test(Install.WorksFromThePrefix installed 100)
  funnel_add_script_test(Install.WorksFromThePackages packaged 100)
  funnel_add_script_test(Install.ConfiguresThePluginForTheMachine configured 20)
endif()
