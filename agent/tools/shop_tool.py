"""The one wrapper around the shop's tools: `last_step`, validation, refusals and typed results."""

import inspect
import re
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Annotated, Any, get_type_hints

from google.adk.tools import FunctionTool, ToolContext
from google.genai import types
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, create_model
from pydantic_core import PydanticCustomError

from agent.replies.checkout import CheckoutShown
from agent.replies.outcomes import Refused
from agent.replies.result import Result
from agent.turn.state import access_of, begin_turn, turn_of
from agent.turn.steps import LAST_STEP, PAYMENT_TOOLS, Step
from protocol import Json
from store.errors import InvalidInput, ShopError
from store.shop import Shop

Tool = Callable[..., Awaitable[Result]]

# These always end the turn, or are always read by the model.
_WITHOUT_LAST_STEP = ("answer", "plan_basket", "get_product_details", "answer_policy_question")
_BOUNDS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


class ActionOnly:
    """Marks an argument that a caller's own action may carry and a model may not."""


def _whole(value: object) -> object:
    # Numbers arrive as floats, and pydantic would read True as 1.
    if isinstance(value, bool):
        raise PydanticCustomError("int_type", "Input should be a whole number")
    return int(value) if isinstance(value, float) and value.is_integer() else value


AS_WHOLE = BeforeValidator(_whole)
Whole = Annotated[int, AS_WHOLE]


class ShopTool(FunctionTool):
    """ADK declares it from the function's signature and docstring."""

    def __init__(
        self, function: Tool, shop: Shop, *, is_action: bool = True, on_checkout: bool = False
    ) -> None:
        """With `on_checkout`, a refusal is answered with the checkout as it stands."""
        self.is_action, self._on_checkout = is_action, on_checkout
        self._function, self._shop = function, shop
        # A method's signature is the same in every shop, and an evaluation opens hundreds.
        self._arguments, self._action_only, declared = _signature_of(
            getattr(function, "__func__", function), inspect.ismethod(function)
        )
        super().__init__(declared)
        self._declaration = _shortened(super()._get_declaration())

    def _get_declaration(self) -> types.FunctionDeclaration:
        return self._declaration.model_copy()

    async def run_async(self, *, args: dict[str, Any], tool_context: ToolContext) -> Json:
        """The turn keeps the typed result; ADK, its plugins and the model get plain JSON.

        Any exception but a ShopError is a fault, and ends the turn so that it can be retried.
        """
        turn = begin_turn(tool_context, self._shop)
        async with turn.steps.lock:
            try:
                arguments = self._validate(args, is_action=bool(turn.message.actions))
                result = await self._function(tool_context=tool_context, **arguments)
            except ShopError as error:
                result = await self._refuse(error, tool_context)
            if isinstance(result, CheckoutShown):
                result = await result.with_order(self._shop)
            turn.steps.add(tool_context.function_call_id, Step(self.name, args, result))
        return result.for_model(turn.audience.model)

    async def _refuse(self, error: ShopError, context: ToolContext) -> Refused:
        shop, access = self._shop, access_of(context)
        checkout = await shop.checkouts.refusing(access, error) if self._on_checkout else None
        shown = None
        if checkout:
            is_browsing = self.name not in PAYMENT_TOOLS
            shown = await CheckoutShown(checkout, is_browsing=is_browsing).with_order(shop)
        return Refused(error, shown, is_models_call=not turn_of(context).message.actions)

    def _validate(self, args: Json, is_action: bool) -> Json:
        ignored = {LAST_STEP} if is_action else {LAST_STEP, *self._action_only}
        given = {
            name: value for name, value in args.items() if name not in ignored and value is not None
        }
        try:
            return dict(self._arguments.model_validate(given))
        except ValidationError as error:
            problem = error.errors()[0]
            name = ".".join(map(str, problem["loc"]))[:40]
            if problem["type"] == "extra_forbidden":
                raise InvalidInput(f"{self.name} has no argument {name}.") from None
            if problem["type"].startswith("int_"):
                raise InvalidInput(f"The {name} must be a whole number.") from None
            raise InvalidInput(f"{name}: {problem['msg']}.") from None


def tools_in(
    group: object,
    shop: Shop,
    *,
    is_action: bool = True,
    on_checkout: bool = False,
    kind: type[ShopTool] = ShopTool,
) -> list[ShopTool]:
    """Each of its public methods, in the order written."""
    names = (
        name for name, member in vars(type(group)).items() if inspect.iscoroutinefunction(member)
    )
    return [
        kind(getattr(group, name), shop, is_action=is_action, on_checkout=on_checkout)
        for name in names
        if not name.startswith("_")
    ]


@lru_cache(maxsize=128)
def _signature_of(
    function: Tool, is_method: bool
) -> tuple[type[BaseModel], set[str], Callable[..., None]]:
    """What checks its arguments, which of them a model may not give, and what ADK declares."""
    hints = get_type_hints(function, include_extras=True)
    parameters = [
        parameter.replace(annotation=hints[name], kind=parameter.KEYWORD_ONLY)
        for name, parameter in list(inspect.signature(function).parameters.items())[is_method:]
        if name != "tool_context"
    ]
    fields: dict[str, Any] = {
        p.name: (p.annotation, ... if p.default is p.empty else p.default) for p in parameters
    }
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    arguments = create_model(function.__name__, __config__=config, **fields)
    hidden = {name for name, its in arguments.model_fields.items() if ActionOnly in its.metadata}
    declared = _as_declared(function, [p for p in parameters if p.name not in hidden])
    return arguments, hidden, declared


def _as_declared(function: Tool, parameters: list[inspect.Parameter]) -> Callable[..., None]:
    """The function as the model sees it: with `last_step`, and without a result's Python type."""

    def declared() -> None: ...

    last_step = inspect.Parameter(
        LAST_STEP, inspect.Parameter.KEYWORD_ONLY, default=False, annotation=bool
    )
    if function.__name__ not in _WITHOUT_LAST_STEP:
        parameters = [*parameters, last_step]
    declared.__name__, declared.__doc__ = function.__name__, inspect.getdoc(function)
    declared.__annotations__ = {p.name: p.annotation for p in parameters}
    declared.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return declared


def _shortened(declaration: types.FunctionDeclaration | None) -> types.FunctionDeclaration:
    """Every request carries it, so drop what only repeats a name or says that it is optional.

    Bounds go too: no sensible call comes near them, and the error for one that does names them.
    """
    assert declaration is not None
    schema = declaration.parameters_json_schema or {}
    schema.pop("title", None)
    for argument in schema.get("properties", {}).values():
        argument.pop("title", None)
        if not argument.get("default"):
            argument.pop("default", None)
        match argument.get("anyOf"):
            case [only, {"type": "null"}]:
                del argument["anyOf"]
                argument |= only
        for part in (argument, argument.get("items", {})):
            for bound in _BOUNDS:
                part.pop(bound, None)
    declaration.description = re.sub(r"\s*\n\s*(?:Args:\s*)?", " ", declaration.description or "")
    return declaration
