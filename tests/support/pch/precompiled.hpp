// Headers that every test file needs, compiled once.
#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <functional>
#include <numeric>
#include <random>
#include <strewn/strewn.hpp>
#include <thread>
