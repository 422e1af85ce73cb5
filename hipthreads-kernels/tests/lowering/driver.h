// Reads requests until the input ends: an entry, a limit on heap frames, and the arguments.
// Answers each with the error code, the number of suspensions but for pauses, the bytes leaked, and the output.

using namespace ht;

// Leaves rubbish on the stack, where nothing that a thread still needs may be.
HT_NOINLINE void scribble() {
  volatile u8 bytes[8192];
  for (volatile u8& byte : bytes) byte = 0xa5;
}

template <class E>
HT_NOINLINE u64 step(Lane& lane, typename E::Frame& frame, typename E::Output& output, bool fresh) {
  const typename E::Arguments* arguments = (const typename E::Arguments*)&frame;
  if constexpr (E::blocks || E::only_pauses) return E::resume(lane, frame, output, fresh ? arguments : nullptr);
  else return E::call(lane, *arguments, output);
}

template <class E> void serve(u64 limit) {
  typename E::Output output;
  typename E::Frame frame;
  memset(&frame, 0xa5, sizeof frame);
  fread(&frame, 1, E::argument_bytes, stdin);
  Lane lane = {0, limit, 0, nullptr};
  u64 code, suspensions = pauses = 0;
  for (; (code = step<E>(lane, frame, output, suspensions == 0)) == SUSPENDED; suspensions++) {
    scribble();
    if (lane.shared) ++*lane.shared;
  }
  const u64 header[] = {code, suspensions - pauses, lane.allocated};
  fwrite(header, 1, sizeof header, stdout);
  fwrite(&output, 1, E::output_bytes, stdout);
  fflush(stdout);
}

int main() {
  alarm(60);
  for (u64 header[2]; fread(header, sizeof header, 1, stdin) == 1;) {
#define HT_SERVE(id) if (header[0] == id) serve<Entry<id>>(header[1]);
    HT_ENTRIES(HT_SERVE)
  }
}
