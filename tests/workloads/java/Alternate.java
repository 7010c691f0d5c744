/** Calls so short that most samples land in a prologue, an epilogue, a dispatch stub or an adapter. */
public class Alternate extends Scene {
  interface Side {
    long outer(long value);
  }

  static class Left implements Side {
    public long outer(long value) {
      return inner(value) + 1;
    }

    static long inner(long value) {
      return value * 3;
    }
  }

  static class Middle implements Side {
    // Some arguments go on the stack, which adapters must move.
    public long outer(long value) {
      return inner(value, 1, 2, 3, 4, 5, 6, 7, value) + 2;
    }

    static long inner(long a, long b, long c, long d, long e, long f, long g, long h, long i) {
      long first = a + b + c, second = d + e + f, third = g + h + i;
      return first ^ second ^ third;
    }
  }

  static class Right implements Side {
    public synchronized long outer(long value) {
      return inner(value) + 3;
    }

    long inner(long value) {
      return switch ((int) value & 7) {
        case 0 -> value + 11;
        case 1 -> value * 13;
        case 2 -> value ^ 17;
        case 3 -> value >>> 1;
        case 4 -> value - 19;
        case 5 -> value << 2;
        default -> ~value;
      };
    }
  }

  static final Side[] SIDES = {new Left(), new Middle(), new Right()};

  static void step() {
    for (int round = 0; round < 10_000; ++round) sink += SIDES[round % 3].outer(round);
  }

  public static void main(String[] arguments) {
    while (!hasWorked(1.2)) step();
  }
}
