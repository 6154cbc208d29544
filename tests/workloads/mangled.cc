/* usage: mangled SECONDS */
#include <stdlib.h>

#include "burn.h"

namespace shop
{
template <typename Item> struct Basket {
    FRAME void weigh(double seconds)
    {
        burn(seconds);
    }
};
} // namespace shop

int main(int argc, char **argv)
{
    shop::Basket<int>().weigh(atof(argv[1]));
}
