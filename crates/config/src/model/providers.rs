//! The providers that are known by name.

pub(super) struct Provider {
    pub(super) names: &'static [&'static str],
    /// The base of its chat-completions endpoint.
    pub(super) url: &'static str,
    pub(super) key_variables: &'static [&'static str],
    /// The variable that moves it to another address; empty if there is none.
    pub(super) url_variable: &'static str,
}

const fn provider(
    names: &'static [&'static str],
    url: &'static str,
    key_variables: &'static [&'static str],
    url_variable: &'static str,
) -> Provider {
    Provider { names, url, key_variables, url_variable }
}

/// Without a choice, the first two are tried in turn.
#[rustfmt::skip]
pub(super) const PROVIDERS: &[Provider] = &[
    provider(&["openrouter"], "https://openrouter.ai/api/v1", &["OPENROUTER_API_KEY"], "OPENROUTER_BASE_URL"),
    provider(&["openai", "openai-api"], "https://api.openai.com/v1", &["OPENAI_API_KEY"], "OPENAI_BASE_URL"),
    provider(&["nous"], "https://inference-api.nousresearch.com/v1", &["NOUS_API_KEY"], ""),
    provider(&["anthropic", "claude"], "https://api.anthropic.com/v1", &["ANTHROPIC_API_KEY"], "ANTHROPIC_BASE_URL"),
    provider(&["gemini", "google"], "https://generativelanguage.googleapis.com/v1beta/openai", &["GOOGLE_API_KEY", "GEMINI_API_KEY"], "GEMINI_BASE_URL"),
    provider(&["deepseek"], "https://api.deepseek.com/v1", &["DEEPSEEK_API_KEY"], "DEEPSEEK_BASE_URL"),
    provider(&["xai", "grok"], "https://api.x.ai/v1", &["XAI_API_KEY"], "XAI_BASE_URL"),
    provider(&["zai", "glm", "zhipu"], "https://api.z.ai/api/paas/v4", &["GLM_API_KEY", "ZAI_API_KEY", "Z_AI_API_KEY"], "GLM_BASE_URL"),
    provider(&["kimi-coding", "kimi", "moonshot"], "https://api.moonshot.ai/v1", &["KIMI_API_KEY", "KIMI_CODING_API_KEY"], "KIMI_BASE_URL"),
    provider(&["kimi-coding-cn"], "https://api.moonshot.cn/v1", &["KIMI_CN_API_KEY"], ""),
    provider(&["minimax"], "https://api.minimax.io/v1", &["MINIMAX_API_KEY"], "MINIMAX_BASE_URL"),
    provider(&["minimax-cn"], "https://api.minimaxi.com/v1", &["MINIMAX_CN_API_KEY"], "MINIMAX_CN_BASE_URL"),
    provider(&["alibaba"], "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", &["DASHSCOPE_API_KEY"], "DASHSCOPE_BASE_URL"),
    provider(&["nvidia"], "https://integrate.api.nvidia.com/v1", &["NVIDIA_API_KEY"], "NVIDIA_BASE_URL"),
    provider(&["huggingface"], "https://router.huggingface.co/v1", &["HF_TOKEN"], "HF_BASE_URL"),
    provider(&["ollama-cloud"], "https://ollama.com/v1", &["OLLAMA_API_KEY"], "OLLAMA_BASE_URL"),
    provider(&["lmstudio"], "http://127.0.0.1:1234/v1", &["LM_API_KEY"], "LM_BASE_URL"),
    provider(&["deepinfra"], "https://api.deepinfra.com/v1/openai", &["DEEPINFRA_API_KEY"], "DEEPINFRA_BASE_URL"),
    provider(&["fireworks"], "https://api.fireworks.ai/inference/v1", &["FIREWORKS_API_KEY"], ""),
    provider(&["novita"], "https://api.novita.ai/openai/v1", &["NOVITA_API_KEY"], "NOVITA_BASE_URL"),
    provider(&["xiaomi"], "https://api.xiaomimimo.com/v1", &["XIAOMI_API_KEY"], "XIAOMI_BASE_URL"),
    provider(&["stepfun"], "https://api.stepfun.ai/step_plan/v1", &["STEPFUN_API_KEY"], "STEPFUN_BASE_URL"),
    provider(&["kilocode"], "https://api.kilo.ai/api/gateway", &["KILOCODE_API_KEY"], "KILOCODE_BASE_URL"),
    provider(&["opencode-zen"], "https://opencode.ai/zen/v1", &["OPENCODE_ZEN_API_KEY"], "OPENCODE_ZEN_BASE_URL"),
    provider(&["opencode-go"], "https://opencode.ai/zen/go/v1", &["OPENCODE_GO_API_KEY"], "OPENCODE_GO_BASE_URL"),
];

/// Other names for "the endpoint at `base_url`".
pub(super) const CUSTOM: &[&str] = &["custom", "local", "ollama", "vllm", "llamacpp"];

/// These have a sign-in or a wire format of their own.
#[rustfmt::skip]
pub(super) const UNSUPPORTED: &[&str] = &[
    "openai-codex", "codex", "xai-oauth", "qwen-oauth", "minimax-oauth", "copilot", "copilot-acp", "bedrock", "moa",
];

impl Provider {
    /// The address for a kind of key that the usual one does not take.
    pub(super) fn url_for_key(&self, key: &str) -> Option<&'static str> {
        (self.names[0].starts_with("kimi-coding") && key.starts_with("sk-kimi-"))
            .then_some("https://api.kimi.com/coding/v1")
    }

    /// OpenCode serves some families of models only in their makers' own formats.
    pub(super) fn serves_as_chat(&self, model: &str) -> bool {
        let others: &[&str] = match self.names[0] {
            "opencode-zen" => &["gpt-", "grok-", "muse-spark", "qwen", "union-alpha", "claude-"],
            "opencode-go" => &["gpt-", "grok-", "muse-spark", "qwen", "union-alpha", "minimax-"],
            _ => &[],
        };
        let id = model.rsplit('/').next().unwrap_or(model).to_ascii_lowercase();
        !others.iter().any(|family| id.starts_with(family))
    }

    /// Hermes Agent keeps the address of some providers' native interfaces.
    pub(super) fn chat_url(&self, url: &str) -> String {
        let url = url.trim_end_matches('/');
        match (self.names[0], url.strip_suffix("/anthropic")) {
            ("minimax" | "minimax-cn", Some(base)) => format!("{base}/v1"),
            ("anthropic", _) if !url.ends_with("/v1") => format!("{url}/v1"),
            ("gemini", _) if url.ends_with("/v1beta") => format!("{url}/openai"),
            _ => url.to_owned(),
        }
    }
}
