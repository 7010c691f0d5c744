#include "analyzer/formats/svg/rectangles.hpp"

// svgpp's libxml2 policy needs libxml2's headers first, which our header includes.
#include <svgpp/policy/xml/libxml2.hpp>
#include <svgpp/svgpp.hpp>

namespace flamewright::svg {
namespace {

namespace element = svgpp::tag::element;
namespace attribute = svgpp::tag::attribute;

using Lengths = svgpp::factory::length::unitless<>;

class Collector {
 public:
  Collector() { lengths_.set_viewport_size(kFullWidth, kFullWidth); }

  const Lengths& length_factory() const { return lengths_; }

  void open(xmlNode* rectangle) { open_.push_back({rectangle}); }
  void set(attribute::x, double value) { open_.back().x = value; }
  void set(attribute::y, double value) { open_.back().y = value; }
  void set(attribute::width, double value) { open_.back().width = value; }
  void reject() { open_.back().element = nullptr; }

  void close() {
    if (open_.back().element != nullptr) found.push_back(open_.back());
    open_.pop_back();
  }

  std::vector<Rectangle> found;

 private:
  Lengths lengths_;

  std::vector<Rectangle> open_;
};

// svgpp makes one of these around each element. Unlike its own, this passes on the XML node.
template <class Tag>
class Visit {
 public:
  using type = Collector;

  Visit(Collector& collector, xmlNode* node) : collector_(collector) {
    collector.open(std::is_same_v<Tag, element::rect> ? node : nullptr);
  }
  Collector& get() const { return collector_; }
  void on_exit_element() const { collector_.close(); }

 private:
  Collector& collector_;
};

struct Visits {
  template <class Parent, class Tag>
  struct apply {
    using type = Visit<Tag>;
  };
};

// Flame graphs have attributes that SVG does not, such as total_samples, so nothing unknown is an error.
struct Lenient : svgpp::policy::error::raise_exception<Collector> {
  template <class... Details>
  static bool unknown_element(const Details&...) {
    return true;
  }
  template <class... Details>
  static bool unexpected_element(const Details&...) {
    return true;
  }
  template <class... Details>
  static bool unknown_attribute(const Details&...) {
    return true;
  }
  template <class... Details>
  static bool unexpected_attribute(const Details&...) {
    return true;
  }
  template <class... Details>
  static bool required_attribute_not_found(const Details&...) {
    return true;
  }
  template <class... Details>
  static bool parse_failed(const Collector& collector, const Details&...) {
    const_cast<Collector&>(collector).reject();
    return true;
  }
};

// Styles say nothing of where a box is.
struct WithoutStyles : svgpp::policy::attribute_traversal::default_policy {
  static constexpr bool parse_style = false;
};

template <class Attribute>
using OfRect = boost::mpl::pair<element::rect, Attribute>;

using Traversal = svgpp::document_traversal<
    svgpp::processed_elements<boost::mpl::set<element::svg, element::g, element::a, element::rect>::type>,
    svgpp::processed_attributes<
        boost::mpl::set<OfRect<attribute::x>, OfRect<attribute::y>, OfRect<attribute::width>>::type>,
    svgpp::basic_shapes_policy<svgpp::policy::basic_shapes::raw>,
    svgpp::length_policy<svgpp::policy::length::forward_to_method<Collector, const Lengths>>,
    svgpp::attribute_traversal_policy<WithoutStyles>, svgpp::context_factories<Visits>,
    svgpp::error_policy<Lenient>>;

}  // namespace

std::vector<Rectangle> find_rectangles(xmlNode* root) {
  Collector collector;
  Traversal::load_document(root, collector);
  return std::move(collector.found);
}

}  // namespace flamewright::svg
