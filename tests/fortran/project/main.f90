program main
  use doubling, only: double_all
  implicit none
  integer :: x(3) = [1, 2, 3]
  call double_all(x)
  if (any(x /= [2, 4, 6])) error stop "the result is wrong"
end program
