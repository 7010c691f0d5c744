/** A fixed amount of work in one thread, with stacks about 20 deep. The argument is the number of requests. */
public class FixedWork {
  static long checksum(long seed) {
    for (int step = 0; step < 1000; ++step) seed = (seed ^ seed >>> 29) * 0x9e3779b97f4a7c15L + step;
    return seed;
  }

  static long handle(int depth, long seed) {
    return depth == 0 ? checksum(seed) : route(depth - 1, seed + depth) ^ depth;
  }

  static long route(int depth, long seed) {
    return handle(depth - 1, seed * 3) + depth;
  }

  public static void main(String[] arguments) {
    long state = 1;
    for (long left = Long.parseLong(arguments[0]); left > 0; --left) state = handle(18, state);
    System.out.println(state);
  }
}
