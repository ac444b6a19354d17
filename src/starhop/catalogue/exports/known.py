"""Tells which export a catalogue is."""

from starhop.catalogue.exports.export import GENERAL, CatalogueExport
from starhop.catalogue.exports.magento import MAGENTO
from starhop.catalogue.exports.merchant import MERCHANT
from starhop.catalogue.exports.personalize import PERSONALIZE
from starhop.catalogue.exports.prestashop import PRESTASHOP
from starhop.catalogue.exports.recbole import RECBOLE
from starhop.catalogue.exports.shopify import SHOPIFY
from starhop.catalogue.exports.woocommerce import WOOCOMMERCE
from starhop.logs.names import has_marks

EXPORTS = (RECBOLE, SHOPIFY, WOOCOMMERCE, MAGENTO, PRESTASHOP, MERCHANT, PERSONALIZE)


def recognise(names: list[str]) -> CatalogueExport:
    return next((export for export in EXPORTS if has_marks(export.marks, names)), GENERAL)
