#include "analyzer/console/program.hpp"
#include "gui/app/view_command.hpp"

int main(int argc, char** argv) {
  return flamewright::run_command("flamewright view", flamewright::gui::view_command(),
                                  {argv + 1, argv + argc});
}
