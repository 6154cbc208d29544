#include <string>

#define FRAME __attribute__((noinline, used))

namespace shop
{
template <typename Item> struct Basket {
    FRAME std::string label(Item item, int)
    {
        return std::to_string(item);
    }
};
} // namespace shop

namespace
{
FRAME int weigh(const std::string &text)
{
    return text.size();
}
} // namespace

int main(int argc, char **)
{
    return weigh(shop::Basket<long>().label(argc, 1));
}
