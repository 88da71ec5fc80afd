#pragma once

#include "models/base/text.hpp"

namespace collsim {

// Throws an InputError, in the style of the unit parsers, if two neighbours in a list are the
// halves of a number such as 1,024. Only a leading zero gives that away: 64,128 is two numbers.
void refuse_thousands_separators(const Names& items);

}  // namespace collsim
