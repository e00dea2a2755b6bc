! Inverse heat conduction: a wall of 32 layers, heated on both faces, with 16 sensors.
module wall
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  implicit none
  private
  public :: nk, take_measurements, misfit

  integer, parameter :: nk = 32, nc = 64, nt = 120, ns = 16, every = 4, no = nt/every
  real(dp), parameter :: pi = 3.14159265358979324_dp
  real(dp), parameter :: thickness = 0.1_dp, rhoc = 3.5e6_dp, dt = 5.0_dp
  real(dp), parameter :: sigma = 0.05_dp, smooth = 0.05_dp

  ! Written once, before the run. The workers only read it.
  real(dp) :: measured(ns,no)

contains

  ! Synthetic data: a smooth profile with a poorly conducting inclusion, and fixed sensor error
  subroutine take_measurements()
    real(dp) :: depth(nk), k(nk)
    integer(int64) :: seed
    integer :: i, j
    depth = [((i - 0.5_dp)/nk, i = 1, nk)]
    k = 45 + 20*sin(2*pi*depth) + 30*depth
    k(19:22) = 12
    call solve(k, measured)
    seed = 20240607
    do j = 1, no
      do i = 1, ns
        seed = mod(16807*seed, 2147483647_int64)
        measured(i,j) = measured(i,j) + sigma*sqrt(12.0_dp)*(seed/2147483647.0_dp - 0.5_dp)
      end do
    end do
  end subroutine

  ! `recursive` keeps its arrays on the stack, so that each worker has its own.
  recursive subroutine misfit(k, f, worker, stat)
    real(dp), intent(in) :: k(:)
    real(dp), intent(out) :: f
    integer, intent(in) :: worker
    integer, intent(inout) :: stat
    real(dp) :: model(ns,no)
    if (any(k <= 0)) then
      stat = 1
      return
    end if
    call solve(k, model)
    f = sum((model - measured)**2)/(ns*no) + smooth**2*sum(log(k(2:)/k(:nk-1))**2)/(nk - 1)
  end subroutine

  ! Finite volumes, backward Euler; temperatures are kelvin above ambient
  recursive subroutine solve(kl, sensors)
    real(dp), intent(in) :: kl(nk)
    real(dp), intent(out) :: sensors(ns,no)
    real(dp), parameter :: dx = thickness/nc, cap = rhoc*dx/dt, film = 500.0_dp
    real(dp) :: kc(nc), g(0:nc), piv(nc), temp(nc), time
    integer :: c, step
    do c = 1, nc
      kc(c) = kl((c+1)/2)
    end do
    g(0) = film
    g(nc) = film
    g(1:nc-1) = 2*kc(:nc-1)*kc(2:)/(kc(:nc-1) + kc(2:))/dx
    piv(1) = 1/(cap + g(0) + g(1))
    do c = 2, nc
      piv(c) = 1/(cap + g(c-1) + g(c) - g(c-1)**2*piv(c-1))
    end do
    temp = 0
    do step = 1, nt
      time = step*dt
      temp = cap*temp
      if (time <= 250) temp(1) = temp(1) + 1.0e5_dp
      if (time > 300) temp(nc) = temp(nc) + 1.5e5_dp*sin(pi*(time - 300)/300)
      do c = 2, nc
        temp(c) = temp(c) + g(c-1)*piv(c-1)*temp(c-1)
      end do
      temp(nc) = temp(nc)*piv(nc)
      do c = nc-1, 1, -1
        temp(c) = (temp(c) + g(c)*temp(c+1))*piv(c)
      end do
      if (mod(step, every) == 0) sensors(:, step/every) = temp(2::nc/ns)
    end do
  end subroutine
end module
