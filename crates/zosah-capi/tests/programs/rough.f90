! A bowl with one decimal. Prints the stop, x and gain_left: cut short, and at the run's own end.
program rough
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use zosah
  implicit none
  integer, parameter :: budgets(2) = [4, 4000]
  real(dp) :: best(1)
  type(zosah_report) :: report
  integer :: i

  do i = 1, size(budgets)
    best = 0
    call zosah_minimize(bowl, best, report, lower=[-5d0], upper=[5d0], workers=4, &
      max_evaluations=budgets(i))
    print '(a,2es16.6)', report%stop, best, report%gain_left
  end do

contains

  recursive subroutine bowl(x, f, worker, stat)
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: f
    integer, intent(in) :: worker
    integer, intent(inout) :: stat
    f = 100 + anint(10*(x(1) - 3)**2)/10
  end subroutine
end program
