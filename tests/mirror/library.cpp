// What the C++ library does with files, input, clocks and seeds. All of it is printed.
#include <chrono>
#include <fstream>
#include <iostream>
#include <random>

int main()
{
    std::string word;
    std::cin >> word;
    std::ofstream("log", std::ios::app) << word << ' ' << std::random_device()() << '\n';
    std::ifstream log("log");
    std::cout << log.rdbuf() << std::random_device()() << ' '
              << std::chrono::steady_clock::now().time_since_epoch().count() << '\n';
}
