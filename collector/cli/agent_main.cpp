#include "analyzer/console/program.hpp"
#include "collector/cli/agent.hpp"

int main(int argc, char** argv) {
  return flamewright::run_command("flamewright agent", flamewright::agent_command(), {argv + 1, argv + argc});
}
