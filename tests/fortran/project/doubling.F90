#if _OPENMP < 202111
#error "the preprocessor does not know of OpenMP 5.2"
#endif
module doubling
  use funnel
  use omp_lib
  implicit none
#ifdef TERM_IS_IN_C
  interface
    integer function term() bind(c)
      !$omp declare target
    end function
  end interface
#endif
contains
#ifndef TERM_IS_IN_C
  integer function term()
    !$omp declare target
    term = merge(1, 0, omp_is_initial_device())
  end function
#endif

  subroutine double_all(x)
    integer :: x(:), i
    !$omp target teams distribute parallel do nowait
    do i = 1, size(x)
      x(i) = 2*x(i) + term()
    end do
    !$omp taskwait
    if (funnel_statistic("tasks") /= 1) error stop "the task did not go through Funnel"
  end subroutine
end module
