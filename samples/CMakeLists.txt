funnel_add_offload_program(sample-heat SOURCES heat.cpp)
foreach(name threads pipeline urgent)
  funnel_add_offload_program(sample-${name} SOURCES funneling/${name}.cpp)
endforeach()
