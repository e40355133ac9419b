funnel_add_offload_program(sample-heat SOURCES heat.cpp)
