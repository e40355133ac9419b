! One routine gets other sections of a mapped array in turn, with a lower bound of its own. Each
! call has its descriptor at the same address, and none waits for the device.
!
! Path: tasks == 0, slow_path_tasks == 0, plan_misses <= 2, early_returns >= 43
subroutine assumed_shape_sees_each_section
  use checks
  implicit none
  integer, parameter :: rows = 40, columns = 6
  integer :: field(rows, columns), want(rows, columns), round, j

  field = 1
  want = 1
  !$omp target data map(tofrom: field)
  do round = 1, 6
    do j = 1, columns
      call step_line(field(round:rows - j, j), j - round)
      want(round:rows - j, j) = stepped(want(round:rows - j, j), 50 + range_of(j - round, rows - 2*round))
    end do
    call step_block(field(:, round:))
    do j = round, columns
      want(:, j) = stepped(want(:, j), j - round + 1)
    end do
  end do
  !$omp end target data
  call expect("field", pack(field, .true.), pack(want, .true.))

contains

  subroutine step_line(x, first)
    integer :: first, x(first:), i
    !$omp target teams distribute parallel do
    do i = first, first + size(x) - 1
      x(i) = stepped(x(i), 50 + i)
    end do
  end subroutine

  subroutine step_block(x)
    integer :: x(:, :), i, k
    !$omp target teams distribute parallel do collapse(2)
    do k = 1, size(x, 2)
      do i = 1, size(x, 1)
        x(i, k) = stepped(x(i, k), k)
      end do
    end do
  end subroutine
end subroutine
