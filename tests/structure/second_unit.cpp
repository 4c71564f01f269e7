// Linked with first_program.cpp. A definition in a header that lacks `inline` would be in both, and fail the link.

#include <hookline/hookline.hpp>
