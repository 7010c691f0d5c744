// The native methods of Jni.java.
#include <jni.h>

static volatile long sink;

__attribute__((noinline)) static void native_spin(int rounds) {
  for (int round = 0; round < rounds; ++round) sink = sink * 31 + round;
}

JNIEXPORT void JNICALL Java_Jni_down(JNIEnv* env, jclass type, jint rounds) {
  (*env)->CallStaticVoidMethod(env, type, (*env)->GetStaticMethodID(env, type, "up", "(I)V"), rounds);
  native_spin(rounds);
}

JNIEXPORT jint JNICALL Java_Jni_nothing(JNIEnv* env, jclass type, jint value) { return value; }
