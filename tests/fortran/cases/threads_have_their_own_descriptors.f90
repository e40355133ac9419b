! Four threads run the same kernels at once, each on its own column of one mapped array.
!
! Path: tasks == 40, slow_path_tasks == 0
subroutine threads_have_their_own_descriptors
  use checks
  implicit none
  integer :: field(200, 4), want(200), j, step

  field = 1
  !$omp target data map(tofrom: field)
  !$omp parallel do num_threads(4)
  do j = 1, 4
    call run_chain(field(:, j), j)
  end do
  !$omp end target data
  do j = 1, 4
    want = 1
    do step = 1, 10
      want = stepped(stepped(want, j), step)
    end do
    call expect("a column", field(:, j), want)
  end do

contains

  subroutine run_chain(x, term)
    integer :: x(:), term, link, i
    do link = 1, 10
      !$omp target teams distribute parallel do
      do i = 1, size(x)
        x(i) = stepped(x(i), term)
      end do
      !$omp target teams distribute parallel do nowait depend(inout: x)
      do i = 1, size(x)
        x(i) = stepped(x(i), link)
      end do
      !$omp taskwait
    end do
  end subroutine
end subroutine
