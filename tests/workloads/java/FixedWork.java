import java.util.Scanner;

/**
 * Works 20 frames deep, for as many rounds as its argument says. Without one, it reads one count after
 * another, and answers each with a line when that work is done.
 */
public class FixedWork {
  static long state = 1;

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
    Scanner counts = arguments.length > 0 ? new Scanner(arguments[0]) : new Scanner(System.in);
    while (counts.hasNextLong()) {
      for (long left = counts.nextLong(); left > 0; --left) state = handle(18, state);
      System.out.println();
    }
  }
}
