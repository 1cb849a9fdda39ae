#include "api/models.hpp"

namespace api = stw::api;

stw_status stw_fit_advance(stw_context* context, stw_fit* fit, double seconds) {
  return api::run(context, "fit_advance",
                  [&](api::Arguments) { api::object(fit, "fit").fit->advance(seconds); });
}

double stw_fit_progress(const stw_fit* fit) {
  return api::is_valid(fit) ? fit->fit->progress() : 0;
}

void stw_fit_retain(stw_fit* fit) { api::retain(fit); }
void stw_fit_release(stw_fit* fit) { api::release(fit); }
