import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;

/** Invalidates a compiled method while it is on the stack, and works before returning to it. */
public class Deoptimize extends Scene {
  static final MutableCallSite SITE = new MutableCallSite(MethodHandles.constant(int.class, 0));
  static final MethodHandle CONSTANT = SITE.dynamicInvoker();

  static void invalidated() {
    spin(4_000_000);
  }

  static void callee(int round) {
    if (round != 0) return;
    SITE.setTarget(MethodHandles.constant(int.class, (int) sink));
    invalidated();
  }

  static void inlined(int round) {
    callee(round); // the call that is under way
  }

  static void victim(int round) throws Throwable {
    sink += (int) CONSTANT.invokeExact();
    inlined(round);
  }

  public static void main(String[] arguments) throws Throwable {
    while (!hasWorked(1.2)) {
      for (int round = 30_000; round >= 0; --round) victim(round);
    }
  }
}
