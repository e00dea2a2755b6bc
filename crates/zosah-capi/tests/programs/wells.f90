! Prints the starts, the doubt, and f, x, the count and the check of each minimum.
program many_starts
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use zosah
  implicit none
  real(dp) :: best(2)
  type(zosah_report) :: report
  integer :: i

  best = 1.5d0
  call zosah_minimize(wells, best, report, lower=[-2d0, -2d0], upper=[2d0, 2d0], workers=6, &
    options=[zosah_option('starts', 9)])
  print '(2i4)', report%starts, merge(1, 0, report%may_have_missed)
  do i = 1, size(report%minima)
    associate (one => report%minima(i))
      print '(3es26.16e3,2i4)', one%f, one%x, one%count, merge(1, 0, one%checked)
    end associate
  end do

contains

  recursive subroutine wells(x, f, worker, stat)
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: f
    integer, intent(in) :: worker
    integer, intent(inout) :: stat
    f = ((x(1)*x(1) - 1)**2 + (x(2)*x(2) - 1)**2) + (0.25d0*x(1) + 0.125d0*x(2))
  end subroutine
end program
