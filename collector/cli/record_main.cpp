#include "analyzer/console/program.hpp"
#include "collector/cli/record.hpp"

int main(int argc, char** argv) {
  return flamewright::run_command("flamewright record", flamewright::record_command(),
                                  {argv + 1, argv + argc});
}
