import java.security.MessageDigest;
import java.util.Arrays;
import java.util.HashMap;
import java.util.stream.IntStream;

/** Ordinary code, which passes through many stubs: intrinsics, allocation, exceptions, locks and lambdas. */
public class Library extends Scene {
  static final byte[] BYTES = new byte[20_000];

  static void digest() throws Exception {
    sink += MessageDigest.getInstance("SHA-256").digest(BYTES)[0];
  }

  static void copy() {
    for (int round = 0; round < 10; ++round) sink += Arrays.copyOf(BYTES, 10_000 + round).length;
  }

  static void fail(int depth) {
    if (depth == 0) throw new IllegalStateException();
    fail(depth - 1);
  }

  static void recover() {
    try {
      fail(5);
    } catch (IllegalStateException expected) {
      ++sink;
    }
  }

  static void collect() {
    var counts = new HashMap<String, Double>();
    IntStream.range(1, 100).forEach(key -> counts.merge("key" + key % 37, Math.log(key), Double::sum));
    sink += String.format("%s", counts.get("key1")).length();
  }

  public static void main(String[] arguments) throws Exception {
    while (!hasWorked(2)) {
      digest();
      copy();
      recover();
      collect();
    }
  }
}
