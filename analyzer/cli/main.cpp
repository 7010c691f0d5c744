#include "analyzer/cli/dispatch.hpp"

int main(int argc, char** argv) { return flamewright::dispatch(argv[0], {argv + 1, argv + argc}); }
