// usage: embedder LIBRARY ARGUMENT...  Loads Python late, as a plugin, and runs it with those arguments.
#include <dlfcn.h>

int main(int count, char** words) {
  void* library = dlopen(words[1], RTLD_NOW | RTLD_GLOBAL);
  int (*python_main)(int, char**) = library ? dlsym(library, "Py_BytesMain") : 0;
  if (!python_main) return 2;
  words[1] = words[0];
  return python_main(count - 1, words + 1) != 0;
}
