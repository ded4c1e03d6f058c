"""Random kernels, whose arithmetic every device rounds alike."""

import math
import random
import warnings

import numpy as np

TYPES = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
OPERATORS = ["+", "+", "-", "-", "*", "/", "//", "%", "&", "|", "^", "<<", ">>"]
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
FUNCTIONS = [
    "abs({})",
    "(-{})",
    "(~{})",
    "float({})",
    "math.sqrt(abs({}))",
    "np.float32({})",
    "np.sign({})",
    "twice({})",
]
PAIRS = ["np.minimum({}, {})", "np.maximum({}, {})", "divmod({}, {})[1]"]
HELPER = "def twice(x):\n    if x > 100:\n        return x\n    return x + x\n"


class Generator:
    """The kernel reads `a` and `b`, sets `out`, and adds to `bins`. A variable keeps its first type."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.indices = ["i", "j", "k"][: self.random.choice([1, 1, 2, 2, 3])]
        self.grid = tuple(self.random.randint(3, round(400 ** (1 / len(self.indices)))) for _ in self.indices)
        if self.random.random() < 0.5:  # A long axis gives the interior a text of its own.
            self.grid = tuple(self.random.sample([*(min(one, 4) for one in self.grid[1:]), 70], len(self.grid)))
        self.arguments = {
            "a": self.array(self.grid),
            "b": self.array((self.random.randint(5, 40),)),
            "out": self.array(self.grid, "float64"),
            "bins": self.array((7,), self.random.choice(["int32", "int64", "uint8"])),
            "n": self.random.randint(-3, 9),
            "x": self.random.uniform(-4, 4),
        }
        #: A value of each variable's type.
        self.variables = dict.fromkeys([*self.indices, "n"], 1) | {"x": 1.0}
        self.changeable = []
        self.names_made = 0
        body = [*self.block(3, in_loop=False), f"out[{', '.join(self.indices)}] += {self.number(3)}"]
        head = f"@tandem.kernel\ndef kernel({', '.join([*self.indices, *self.arguments])}):"
        self.text = "\n".join([HELPER, head, *indented(body), ""])

    def array(self, shape, dtype=None):
        dtype = np.dtype(dtype or self.random.choice(TYPES))
        steps = [self.random.choice([1, 1, 1, 2, -1]) for _ in shape]
        room = [extent * abs(step) + self.random.choice([0, 0, 3]) for extent, step in zip(shape, steps, strict=True)]
        values = self.numbers.integers(0, 2, room) if dtype.kind == "b" else self.numbers.integers(-99, 99, room)
        whole = np.array(values / 8 if dtype.kind == "f" else values).astype(dtype, order=self.random.choice("CCF"))
        return whole[tuple(slice(None, None, step) for step in steps)][tuple(map(slice, shape))]

    def sample(self, text):
        """Of its type, or None if Python refuses those of its operands."""
        ones = {name: Ones(array) for name, array in self.arguments.items() if isinstance(array, np.ndarray)}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                return eval(text, {"np": np, "math": math, "twice": lambda x: x + x}, self.variables | ones)
            except (TypeError, ArithmeticError, ValueError):
                return None

    def index(self, name, array, axis):
        extent, step = f"{array}.shape[{axis}]", self.random.randint(1, 3)
        forms = [
            name,
            f"{name} - {step}",
            f"({name} + {step}) % {extent}",
            f"max({name} - {step}, 0)",
            f"min({name} + {step}, {extent} - 1)",
            f"{extent} - 1 - {name}",
            f"{name} // {step}",
            f"-{step}",
            f"int(abs(b[{name} % len(b)]) % 100) % {extent}",
        ]
        return f"{name} + {step}" if self.random.random() < 0.02 else self.random.choice(forms)

    def leaf(self):
        match self.random.randrange(6):
            case 0:
                return self.random.choice(["0", "1", "2", "3", "7", "100", "0.5", "2.25", "True"])
            case 1 | 2:
                return f"a[{', '.join(self.index(name, 'a', axis) for axis, name in enumerate(self.indices))}]"
            case 3:
                return f"b[({self.random.choice([*self.indices, 'n'])} * {self.random.randint(1, 5)}) % len(b)]"
        return self.random.choice(list(self.variables))

    def number(self, depth):
        while True:
            text = self.leaf() if depth == 0 or self.random.random() < 0.2 else self.compound(depth - 1)
            if (sample := self.sample(text)) is not None and not isinstance(sample, np.float16):
                return text

    def compound(self, depth):
        one, other = self.number(depth), self.number(depth)
        match self.random.randrange(10):
            case 0 | 1 if not isinstance(self.sample(one), bool | np.bool_):
                return self.random.choice(FUNCTIONS).format(one)
            case 2:
                return self.random.choice(PAIRS).format(one, other)
            case 3:
                return f"({one} if {self.condition(depth)} else {self.like(other, self.sample(one))})"
            case 4:
                return f"{self.random.choice(['min', 'max'])}({one}, {self.like(other, self.sample(one))})"
        operator = self.random.choice(OPERATORS)
        return f"({one} {operator} {self.random.randint(0, 9) if operator == '<<' else other})"

    def like(self, text, sample):
        """Turned into the type of the sample. NumPy leaves open what a float becomes that an integer cannot hold."""
        if type(self.sample(text)) is type(sample):
            return text
        if isinstance(sample, np.integer) or type(sample) is int:
            text = f"np.uint8(np.fmin(abs(float({text})), 100))"
        return f"{'np.' * isinstance(sample, np.generic)}{type(sample).__name__}({text})"

    def condition(self, depth):
        match self.random.randrange(7):
            case 0 if depth > 0:
                return f"({self.condition(depth - 1)} {self.random.choice(['and', 'or'])} {self.condition(depth - 1)})"
            case 1:
                return f"(not {self.number(depth)})"
            case 2:
                return f"{self.random.randint(0, 2)} < {self.random.choice(self.indices)} < a.shape[0] - 1"
            case 3:
                return (
                    f"{self.random.choice(self.indices)} {self.random.choice(COMPARISONS)} {self.random.choice('n12')}"
                )
        return f"{self.number(depth)} {self.random.choice(COMPARISONS)} {self.number(depth)}"

    def new_name(self, sample):
        self.names_made += 1
        self.variables[f"v{self.names_made}"] = sample
        return f"v{self.names_made}"

    def block(self, depth, in_loop):
        return [line for _ in range(self.random.randint(2, 4)) for line in self.statement(depth, in_loop)]

    def inner_block(self, depth, in_loop, counter=False):
        outer = dict(self.variables), list(self.changeable)
        name = self.new_name(1) if counter else None
        lines = indented(self.block(depth - 1, in_loop))
        self.variables, self.changeable = outer
        return name, lines

    def statement(self, depth, in_loop):
        own = f"out[{', '.join(self.indices)}]"
        match self.random.randrange(11):
            case 0 | 1 if self.changeable:
                name = self.random.choice(self.changeable)
                value = self.like(self.number(2), self.variables[name])
                return [f"{name} = {value}{' % 1000' * (type(self.variables[name]) is int)}"]
            case 2 if depth > 0:
                head, (_, first) = f"if {self.condition(1)}:", self.inner_block(depth, in_loop)
                return [head, *first, *(["else:", *self.inner_block(depth, in_loop)[1]] * self.random.randrange(2))]
            case 3 if depth > 0:
                span = self.random.choice(["3", "n", "i % 4", "i, i + 2", "4, n - 6, -3", "-1, 2"])
                name, body = self.inner_block(depth, in_loop=True, counter=True)
                if span in ("3", "i, i + 2", "-1, 2"):  # These leave their variable set.
                    self.variables[name] = 1
                return [f"for {name} in range({span}):", *body]
            case 4 if depth > 0:
                name = self.new_name(1)
                return [f"{name} = i % 5", f"while {name} > 0:", f"    {name} -= 2", *self.inner_block(depth, True)[1]]
            case 5:
                return [
                    f"if {self.condition(1)}:",
                    f"    {self.random.choice(['break', 'continue']) if in_loop else 'return'}",
                ]
            case 6:
                return [f"{own} {self.random.choice(['=', '+=', '-='])} {self.number(2)}"]
            case 7:
                place = self.random.choice(["0", "-1", "i % 7", "(i + n) % 14 - 7"])
                return [f"bins[{place}] += {self.random.randint(1, 3)}"]
        value = self.number(3)
        self.changeable.append(name := self.new_name(type(self.sample(value))(1)))
        return [f"{name} = {value}"]


class Ones:
    """Stands for an array, whatever the index."""

    def __init__(self, array):
        self.shape, self.one = array.shape, array.dtype.type(1)

    def __len__(self):
        return self.shape[0]

    def __getitem__(self, _):
        return self.one


def indented(lines):
    return [f"    {line}" for line in lines]
