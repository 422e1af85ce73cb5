// A resident kernel for the driver's tests.
typedef unsigned long long u64;
struct Mail { u64 request, answered, address, answer, arithmetic; };

#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__)
#define FENCE() __threadfence_system()
extern "C" __global__ void ht_scheduler(volatile Mail* mail) {
  if (blockIdx.x != 1 || threadIdx.x != HT_WAVE_SIZE - 1) return;
#else
#define FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)
extern "C" void ht_scheduler(volatile Mail* mail, unsigned wave, unsigned waves) {
  if (wave != 1 || waves != 2) return;
#endif
  const float one = mail->answered + 1, x = one + 0x1p-12f, tiny = one * 0x1p-126f;
  mail->arithmetic = (x * x - (one + 0x1p-11f) == 0.0f) | (tiny / (one + one) != 0.0f) << 1;
  for (u64 seen = 0, request; (request = mail->request) != 0; seen = request) {
    if (request == seen) continue;
    FENCE();
    mail->answer = *(volatile u64*)mail->address;
    FENCE();
    mail->answered = request;
  }
}
