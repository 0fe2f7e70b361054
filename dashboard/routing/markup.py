"""Converts HTML elements to the `Markup` component, which assets/components/markup.js renders."""

from typing import Any

from dash.development.base_component import Component

NAMESPACE = "horace"  # the property of `window` that holds the components
_HTML_NAMESPACE = "dash_html_components"


def compact_layout(value: Any) -> Any:
    """Replace each tree of HTML elements that have no id with one `Markup` component.

    Dash tracks every component and revisits it at each update, which costs far more than rendering it.
    `value` may be any output of a callback.
    """
    if isinstance(value, list | tuple):
        return [compact_layout(item) for item in value]
    if not isinstance(value, Component):
        return value
    if _is_static_element(value):
        slots: list[Any] = []
        tree = _build_markup_node(value, slots)
        return {"namespace": NAMESPACE, "type": "Markup", "props": {"tree": tree, "children": slots}}
    properties = _get_properties(value)
    if "children" in properties:
        properties["children"] = compact_layout(properties["children"])
    return {"namespace": value._namespace, "type": value._type, "props": properties}


def _is_static_element(component: Component) -> bool:
    return component._namespace == _HTML_NAMESPACE and "id" not in vars(component)


def _get_properties(component: Component) -> dict[str, Any]:
    """As `to_plotly_json`, which is slower because it looks up every property that the type allows."""
    return {
        name: value for name, value in vars(component).items() if not name.startswith(("_", "available_"))
    }


def _build_markup_node(value: Any, slots: list[Any]) -> Any:
    """Return a node of `Markup`'s tree, and append each component that Dash must track to `slots`."""
    if isinstance(value, str) or not isinstance(value, Component):
        return value
    if not _is_static_element(value):
        slots.append(compact_layout(value))
        return {"slot": len(slots) - 1}
    properties = _get_properties(value)
    children = properties.pop("children", None)
    if not isinstance(children, list | tuple):
        children = [] if children is None else [children]
    return [value._type.lower(), properties, *(_build_markup_node(child, slots) for child in children)]
