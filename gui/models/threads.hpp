#pragma once

#include <functional>
#include <memory>
#include <utility>

// How work passes between the UI thread and the others.
namespace flamewright::gui {

void run_in_background(std::function<void()> work);
void run_on_ui_thread(std::function<void()> work);

// False if some work is still under way after that time. Without one, it waits as long as it takes.
bool wait_for_background(int milliseconds = -1);

// Like std::make_shared, for things that take long to free: that is done away from the UI thread too.
template <class Large, class... Arguments>
std::shared_ptr<Large> make_large(Arguments&&... arguments) {
  return {new Large(std::forward<Arguments>(arguments)...),
          [](Large* large) { run_in_background([large] { delete large; }); }};
}

}  // namespace flamewright::gui
