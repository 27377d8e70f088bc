// Learning from the style sheets which elements may have generated text. Asking each element for its
// two pseudo-elements takes a sixth of a whole reading.

/**
 * @param {CSSRuleList} rules
 * @param {{selectors: string[], budget: number}} found
 * @param {boolean} isNested Whether the selectors are relative to others.
 * @returns {boolean} False if a rule cannot be followed, or there are too many.
 */
function collectSelectors(rules, found, isNested) {
  if ((found.budget -= rules.length) < 0) return false;
  for (const rule of rules) {
    const { style, cssRules, styleSheet } = /** @type {CSSStyleRule & CSSImportRule} */ (rule);
    // Without letters, or with only an icon font's, there is no text.
    if (style?.content && !/^(none|normal|"\p{Co}*")$/u.test(style.content)) {
      if (!(rule instanceof CSSStyleRule) || isNested) return false;
      found.selectors.push(rule.selectorText.replace(/::(before|after)/g, ':where(*)'));
    }
    const inner = styleSheet?.cssRules ?? cssRules;
    if (inner?.length && !collectSelectors(inner, found, isNested || rule instanceof CSSStyleRule || rule instanceof CSSScopeRule)) return false;
  }
  return true;
}

/** Null if any element may. */
export function elementsWithGeneratedText() {
  const found = { selectors: [], budget: document.getElementsByTagName('*').length };
  try {
    const isKnown = [...document.styleSheets, ...document.adoptedStyleSheets].every(sheet => collectSelectors(sheet.cssRules, found, false));
    return isKnown ? new Set(found.selectors.length ? document.querySelectorAll(found.selectors.join()) : []) : null;
  } catch {
    // A sheet from another site does not show its rules.
    return null;
  }
}
