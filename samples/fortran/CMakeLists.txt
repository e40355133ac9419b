if(FUNNEL_FLANG)
  enable_language(Fortran)
  funnel_add_fortran_program(sample-waves waves.f90)
endif()
