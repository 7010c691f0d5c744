#include "analyzer/console/program.hpp"
#include "collector/cli/tune.hpp"

int main(int argc, char** argv) {
  return flamewright::run_command("flamewright tune", flamewright::tune_command(), {argv + 1, argv + argc});
}
