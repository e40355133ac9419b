! Routines whose frame is gone before their task has run.
module frames
  use checks
  implicit none
contains
  ! Flang maps a copy of the descriptor, which lies in this routine's frame.
  subroutine queue_step(x, term)
    integer :: x(:), term, i
    !$omp target teams distribute parallel do nowait depend(inout: x)
    do i = 1, size(x)
      if (i == 1) call spin(300)
      x(i) = stepped(x(i), term + i)
    end do
  end subroutine

  ! Takes the place of such frames, waits for the tasks, and checks that none has written here.
  subroutine wait_over_dead_frames
    integer, volatile :: filler(2048)
    filler = -1
    !$omp taskwait
    call expect("words of a later frame that were overwritten", count(filler /= -1), 0)
  end subroutine
end module
