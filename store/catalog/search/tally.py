"""A whole number for each product, worked on for all products at once (a bit-sliced index)."""

from collections.abc import Iterator, Sequence

from pyroaring import BitMap


class Tally:
    """`digits[n]` holds the products whose number has its nth binary digit set."""

    def __init__(self, digits: Sequence[BitMap] = ()) -> None:
        self.digits = list(digits)

    def add(self, products: BitMap, amount: int) -> None:
        if not products:
            return
        self.digits += [BitMap()] * (amount.bit_length() - len(self.digits))
        for start in range(amount.bit_length()):
            carry = products if amount >> start & 1 else BitMap()
            for place in range(start, len(self.digits)):
                if not carry:
                    break
                self.digits[place], carry = self.digits[place] ^ carry, self.digits[place] & carry
            if carry:
                self.digits.append(carry)

    def at_least(self, least: int, among: BitMap) -> BitMap:
        if least.bit_length() > len(self.digits):
            return BitMap()
        above, level = BitMap(), among
        for place in reversed(range(len(self.digits))):
            if least >> place & 1:
                level = level & self.digits[place]
            else:
                above |= level & self.digits[place]
        return above | level

    def in_order(self, among: BitMap, *, highest_first: bool = True) -> Iterator[tuple[int, int]]:
        """Each product and its number. Only what is consumed is worked out."""
        waiting = [(among, len(self.digits), 0)]
        while waiting:
            products, place, number = waiting.pop()
            if not place:
                yield from ((product, number) for product in products)
                continue
            place -= 1
            digit = self.digits[place]
            halves = [
                (products - digit, place, number),
                (products & digit, place, number | 1 << place),
            ]
            waiting += (half for half in halves[:: 1 if highest_first else -1] if half[0])
