! One evaluation is slow. Prints late, abandoned and waited, without eager and with it.
module slow_bowl
  use, intrinsic :: iso_c_binding, only: c_int
  use, intrinsic :: iso_fortran_env, only: dp => real64
  implicit none
  integer :: calls

  interface
    subroutine usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end subroutine
  end interface

contains

  recursive subroutine bowl(x, f, worker, stat)
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: f
    integer, intent(in) :: worker
    integer, intent(inout) :: stat
    call usleep(5000_c_int)
    if (worker == 2) then
      calls = calls + 1
      if (calls == 2) call usleep(999999_c_int)
    end if
    f = (x(1) - 1)**2 + (x(2) - 2)**2
  end subroutine
end module

program straggler
  use slow_bowl
  use zosah
  implicit none
  real(dp) :: x(2)
  type(zosah_report) :: report
  integer :: i

  do i = 1, 2
    calls = 0
    x = 0
    call zosah_minimize(bowl, x, report, workers=4, options=[zosah_option('eager', i == 2)])
    print '(2i4,f8.3)', report%late, report%abandoned, report%waited
  end do
end program
