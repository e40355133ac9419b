! Only the outermost data region copies an allocatable, unless an inner one says `always`. A kernel
! outside any region copies it both ways, and nothing stays mapped.
!
! Path: tasks == 12, slow_path_tasks == 0
subroutine data_regions_count_their_references
  use, intrinsic :: iso_c_binding, only: c_loc
  use checks
  implicit none
  integer, allocatable, target :: x(:)
  integer, allocatable :: want(:), before(:)
  integer :: round

  x = range_of(1, 90)
  want = x
  do round = 1, 6
    before = x
    !$omp target data map(tofrom: x)
    call step(x, 1)
    !$omp target data map(tofrom: x)
    call step(x, 2)
    !$omp end target data
    call expect("after the inner region", x, before)
    !$omp target data map(always, from: x)
    call step(x, 3)
    !$omp end target data
    want = stepped(stepped(stepped(want, 1), 2), 3)
    call expect("after always", x, want)
    call step(x, 4)
    !$omp end target data
    call step(x, 5)
    want = stepped(stepped(want, 4), 5)
    call expect("without a region", x, want)

    !$omp target enter data map(to: x) nowait
    !$omp taskwait
    call step(x, 6)
    !$omp target exit data map(from: x) nowait
    !$omp taskwait
    want = stepped(want, 6)
    call expect("after exit data", x, want)
    call expect("present", omp_target_is_present(c_loc(x), omp_get_default_device()), 0)
  end do

contains

  subroutine step(y, term)
    integer :: y(:), term, i
    !$omp target teams distribute parallel do
    do i = 1, size(y)
      if (i == 1) call spin(200)
      y(i) = stepped(y(i), term)
    end do
  end subroutine
end subroutine
