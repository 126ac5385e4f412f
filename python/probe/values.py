"""The values that a search tries, as source. The first of each is the likeliest to make sense."""

TENSORS = (
    "torch.tensor([[1.0, -2.0], [3.0, 0.5]], device=device_type)",
    "torch.tensor([[0.5, 4.0], [2.0, 1.0]], device=device_type)",
    "torch.tensor([0.25, 0.5], device=device_type)",
    "torch.tensor([[2.0, 0.5, -1.0], [3.0, 1.0, 2.0]], device=device_type)",
)
TENSOR_LISTS = (
    "[torch.tensor([1.0, 2.0], device=device_type), torch.tensor([3.0], device=device_type)]",
    "[torch.tensor([4.0, 5.0], device=device_type), torch.tensor([0.5], device=device_type)]",
)
MODULES = ("small_model()", "torch.nn.Sequential(torch.nn.BatchNorm1d(2)).to(device_type)", "torch.nn.Module()")
FUNCTIONS = ("torch.sin", "polynomial", "operator.add", "abs", "torch.Tensor.neg", "torch.ops.aten.cos.default")
SHAPES = ("(2, 2)", "(4,)", "(2, 3)")
DEVICES = ("torch.device(device_type, 0)", 'torch.device("cpu")')

BY_TYPE = {
    "bool": ("True", "False"),
    "int": ("2", "3", "1", "0"),
    "float": ("0.5", "0.25", "2.0"),
    "complex": ("2.0", "0.5"),
    "str": ('"first"', '"second"'),
    "bytes": ('b"first"', 'b"second"'),
    "tensor": TENSORS,
    "parameter": tuple(f"torch.nn.Parameter({each})" for each in TENSORS),
    "module": MODULES,
    "dtype": ("torch.float16", "torch.int32", "torch.float32", "torch.quint8"),
    "device": DEVICES,
    "layout": ("torch.strided", "torch.sparse_coo"),
    "memory_format": ("torch.contiguous_format",),
    "size": tuple(f"torch.Size({each})" for each in SHAPES),
    "callable": FUNCTIONS,
    "type": ("torch.nn.Linear", "torch.nn.ReLU"),
    "list": ("[1, 2]", "[3]"),
    "tuple": ("(1, 2)", "(3,)"),
    "set": ("{1, 2}", "{3}"),
    "dict": ('{"first": 1}', '{"second": 2}'),
    "any": (TENSORS[0], "3", '"text"', "[1, 2]", '{"first": 1}', "torch.sin", "None"),
    "exception": ('ValueError("failed")', 'KeyError("missing")'),
    "slice": ("slice(0, 2)",),
    "range": ("range(2)",),
    "path": ('pathlib.Path(new_folder(self), "first")',),
    "boolean": ('sympy.Symbol("n", integer=True) > 1', "sympy.true"),
    "timedelta": ("datetime.timedelta(seconds=5)", "datetime.timedelta(seconds=9)"),
    "bytesio": ("io.BytesIO()", "io.BytesIO(saved_bytes(3))"),
    "expr": ('sympy.Symbol("n", integer=True) + 1', "sympy.Integer(4)"),
    "integer": ("sympy.Integer(4)", "sympy.Integer(2)"),
    "symbol": ('sympy.Symbol("n", integer=True)', 'sympy.Symbol("m", integer=True)'),
    "opoverload": ("torch.ops.aten.add.Tensor", "torch.ops.aten.view.default"),
    "opoverloadpacket": ("torch.ops.aten.add", "torch.ops.aten.view"),
}

SYNONYMS = {
    name: kind
    for kind, names in {
        "int": "supportsint supportsindex dimtype integral",
        "float": "number scalar supportsfloat numbertype pynumber",
        "path": "pathlike",
        "tensor": "tensorliketype tensorlike",
        "dtype": "scalartype",
        "device": "deviceliketype",
        "memory_format": "memoryformat",
        "size": "shapetype",
        "callable": "function target functiontype builtinfunctiontype",
        "list": "sequence iterable collection mutablesequence iterator",
        "dict": "mapping mutablemapping ordereddict defaultdict",
        "any": "object pytree argument",
        "expr": "basic",
        "exception": "baseexception",
        "boolean": "sympyboolean",
        "opoverload": "operatorbase",
        "set": "frozenset abstractset",
        "bytesio": "iobase io binaryio",
    }.items()
    for name in names.split()
}

NUMBERS = {"0": "zero", "1": "one", "0.0": "zero", "1.0": "one"}
# What a right value looks like, and a wrong one with its label.
WRONG_VALUES = (
    ("True", "false", "False"),
    (r"-?[\d.]+", "negative", "-1"),
    (r'"\w*"', "unknown", '"unknown"'),
    (r"\[.+\]", "empty", "[]"),
)
# A parameter with no annotation is taken for the first of these that has the attributes which the source reads.
USUAL_CLASSES = ("torch.Tensor", "str", "dict", "list", "torch.nn.Module", "torch.fx.Node", "torch.fx.Graph")
USUAL_CLASSES += ("torch.fx.GraphModule", "torch.device", "torch.dtype", "torch.SymInt", "torch.UntypedStorage")
USUAL_CLASSES += ("torch.optim.Optimizer", "torch._ops.OpOverload", "torch.fx.experimental.symbolic_shapes.ShapeEnv")
CLASS_BY_NAME = (
    (r"gm|graph_module|fx_g", "torch.fx.GraphModule"),
    (r"graph|g", "torch.fx.Graph"),
    (r"(\w+_)?node", "torch.fx.Node"),
    (r"optimizer|optim|opt", "torch.optim.Optimizer"),
    (r"shape_env", "torch.fx.experimental.symbolic_shapes.ShapeEnv"),
    (r"\w*(hook|handler)", "Callable"),
    (r"expr|sym", "Expr"),
    (r"op|aten_op|op_overload", "OpOverload"),
    (r"storage", "torch.UntypedStorage"),
    (r"(tree_?)?spec", "torch.utils._pytree.TreeSpec"),
    (r"fake_mode", "torch._subclasses.FakeTensorMode"),
    (r"tracer", "torch.fx.Tracer"),
    (r"proxy", "torch.fx.Proxy"),
    (r"cls|typ|type", "type"),
    (r"buffer|stream|file", "BytesIO"),
)

# A parameter's name, the type of the values, and the values. They are used where the annotation is that type or absent.
BY_NAME = (
    (r".*(host|addr|address|endpoint|hostname)", "str", ('"127.0.0.1"',)),
    (r"device|device_(id|index|idx)", "int", ("0",)),
    (r"dim\d?|axis|.*_dim|idx|index|.*rank|offset|.*_(idx|index)", "int", ("0", "1")),
    (
        r"(in|out|num)_(features|channels)|\w+_size|n|k|num_\w+|count|level|steps?|.*_id|length|chunks",
        "int",
        ("2", "3", "1"),
    ),
    (r"p|prob|amount|momentum|gamma|alpha|beta|eps|lr|factor|scale|sparsity|std|mean|\w*val", "float", ("0.5", "0.25")),
    (r"(\w+_)?(size|shape)s?", "list", SHAPES),
    (r"duration|start|end|\w+_(us|ns|ms)|\w*time|line|lineno|version|port|limit|numel|ndim|i", "int", ("2", "5")),
    (r"dims", "list", ("(0,)", "(1, 0)")),
    (r"strides?", "list", ("(2, 1)", "(1, 2)", "(1,)")),
    (
        r"index|indices",
        "tensor",
        ("torch.tensor([1, 0], device=device_type)", "torch.tensor([[1, 0], [0, 0]], device=device_type)"),
    ),
    (r"mask|condition", "tensor", ("torch.tensor([[True, False], [False, True]], device=device_type)",)),
    (
        r"input\d?|self|tensor\d?|[txyab]|x\d|other|weight|src|data|grad\w*|param|output|target|\w+_tensor",
        "tensor",
        TENSORS,
    ),
    (r"(\w+_)?tensors|inputs|sequences|grads|params|parameters", "list", TENSOR_LISTS),
    (r"(example_)?(args|inputs)", "tuple", (f"({TENSORS[0]},)", f"({TENSORS[1]},)")),
    (r"(\w+_)?(module|model|mod)(_[ab])?|m|root|network", "module", MODULES),
    (r"f|fn|func|function|callable|callback|\w+_(fn|func)", "callable", FUNCTIONS),
    (r"type_expr|(return|\w*val\w*)_type", "type", ("torch.Tensor", "int")),
    (r"(\w+_)?dtype", "dtype", BY_TYPE["dtype"]),
    (r"device", "device", DEVICES),
    (r"device|device_type|device_name", "str", ("device_type", '"cpu"')),
    (r"reduce|reduction", "str", ('"sum"', '"mean"')),
    (
        r"(\w+_)?(path|dir|folder)|file_?name|checkpoint_id",
        "str",
        ('f"{new_folder(self)}/first"', 'f"{new_folder(self)}/second"'),
    ),
    (
        r"src|source_code",
        "str",
        ('"def forward(self, x):\\n    return x + 1"', '"def forward(self, x):\\n    return -x"'),
    ),
    (
        r"target|qualified_name|attr(_name)?|module_name|submodule\w*",
        "str",
        ('"0.weight"', '"0"', '"weight"', '"first"', '"0.running_mean"'),
    ),
    (r"(tensor|param)_name", "str", ('"weight"', '"bias"')),
    (r"(\w+_)?(name|key|prefix|fqn|msg|message|label|tag|id|str|string|text)|s", "str", BY_TYPE["str"]),
    (r"(is|use|enable|allow|keep|requires)_?\w*|enabled|mode|flag|strict|inplace", "bool", BY_TYPE["bool"]),
    (r"state_dict", "dict", (f'{{"weight": {TENSORS[0]}}}', f'{{"bias": {TENSORS[2]}, "step": 3}}')),
    (r"kwargs", "dict", ("{}",)),
    (r"obj|object|value|item|arg|o|v|e|elem|tree", "any", BY_TYPE["any"]),
)
