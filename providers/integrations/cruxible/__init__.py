"""The entry points in `cruxible.providers`. Each maps a run context to an operation, and returns its envelope."""

from cruxible_provider_runtime.errors import RefusalCode
from cruxible_provider_runtime.provider_api import ProviderResult, ProviderRunContext

from pinned_http import ConfigError

from ...session.blocking import ExposedSession


class WebFetch:
    interface_id = "web.fetch"
    # Those that its contract lists. Any other refusal is provider_declined, with its reason in the detail.
    codes: tuple[str, ...] = (
        "unresolved_secret_ref", "cross_origin_credentialed_redirect", "unsupported_redirect_scheme", "redirect_limit",
    )  # fmt: skip

    def __call__(self, context: ProviderRunContext) -> ProviderResult:
        search = {
            name: context.coordinates[name]
            for name in ("backend", "instance_url", "as_of")
            if name in context.coordinates
        }
        try:
            with ExposedSession(
                secrets=context.secrets,
                search=search if self.interface_id == "search.web" else None,
                on_egress=lambda hop: context.egress.record(hop.origin),
            ) as session:
                session.runtime.under_contract = True
                # The executor kills a run at its budget, so we stop a little before, with an error that says why.
                result = session.run(
                    self.interface_id, dict(context.input), timeout=0.9 * context.budgets.wall_clock_seconds
                )
        except ConfigError as error:
            return ProviderResult.refused(RefusalCode.PROVIDER_DECLINED, error.message, **error.detail)
        if result.refusal:
            code = result.refusal["code"] if result.refusal["code"] in self.codes else "provider_declined"
            return ProviderResult.refused(RefusalCode(code), result.refusal["message"], **result.refusal["detail"])
        if result.error:
            return ProviderResult.failed(result.error["kind"], result.error["message"], **result.error["detail"])
        return ProviderResult.ok(result.capture(), events=[{"event": "hop", **hop} for hop in result.trace["hops"]])


class SearchWeb(WebFetch):
    interface_id = "search.web"
    codes = ()


__all__ = ["SearchWeb", "WebFetch"]
