// Works in OpenSSL's assembly, whose unwind rules rest on scratch registers.
#include <openssl/evp.h>

#include "workload.h"

FRAME void encipher(const EVP_CIPHER* cipher) {
  static unsigned char plain[1 << 16], secret[sizeof plain], key[32];
  EVP_CIPHER_CTX* context = EVP_CIPHER_CTX_new();
  EVP_EncryptInit_ex(context, cipher, NULL, key, key);
  int length = 0;
  for (const long end = nanos_of(CLOCK_THREAD_CPUTIME_ID) + 100000000;
       nanos_of(CLOCK_THREAD_CPUTIME_ID) < end;)
    EVP_EncryptUpdate(context, secret, &length, plain, sizeof plain);
}

int main(void) {
  encipher(EVP_aes_256_gcm());
  encipher(EVP_chacha20_poly1305());
}
