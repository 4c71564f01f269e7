#pragma once

// The macros with which a struct lists its members, for a model's header that needs no more of hookline:
// BOOST_HANA_DEFINE_STRUCT, BOOST_HANA_ADAPT_STRUCT and BOOST_HANA_ADAPT_ADT.

#include <boost/hana/adapt_adt.hpp>
#include <boost/hana/adapt_struct.hpp>
#include <boost/hana/define_struct.hpp>
