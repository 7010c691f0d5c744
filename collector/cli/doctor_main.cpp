#include "analyzer/console/program.hpp"
#include "collector/cli/doctor.hpp"

int main(int argc, char** argv) {
  return flamewright::run_command("flamewright doctor", flamewright::doctor_command(),
                                  {argv + 1, argv + argc});
}
