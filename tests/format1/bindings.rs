// Written by `matgraph bindings`. Run that again instead of editing this.

/// Each template of the library.
#[allow(dead_code, missing_docs, clippy::all)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TemplateId {
    Base,
    Child,
    Plain,
}

#[allow(dead_code, missing_docs, clippy::all)]
impl TemplateId {
    pub const ALL: [Self; 3] = [Self::Base, Self::Child, Self::Plain];

    /// Its name in the pack.
    pub fn name(self) -> &'static str {
        match self {
            Self::Base => "base",
            Self::Child => "child",
            Self::Plain => "plain",
        }
    }

    /// The name and the type of each parameter and switch.
    pub fn parameters(self) -> &'static [(&'static str, ::matgraph::Type)] {
        match self {
            Self::Base => &[("first", ::matgraph::Type::Texture), ("gain", ::matgraph::Type::Float), ("pulse", ::matgraph::Type::Float), ("placement", ::matgraph::Type::UvTransform), ("weights", ::matgraph::Type::FloatArray), ("0 odd \"name\"", ::matgraph::Type::Color3), ("style", ::matgraph::Type::String), ("doubled", ::matgraph::Type::Boolean)],
            Self::Child => &[("first", ::matgraph::Type::Texture), ("gain", ::matgraph::Type::Float), ("pulse", ::matgraph::Type::Float), ("placement", ::matgraph::Type::UvTransform), ("weights", ::matgraph::Type::FloatArray), ("0 odd \"name\"", ::matgraph::Type::Color3), ("style", ::matgraph::Type::String), ("doubled", ::matgraph::Type::Boolean)],
            Self::Plain => &[],
        }
    }

    pub fn create(self, library: &mut ::matgraph::Library, pack: &::matgraph::Pack) -> ::core::result::Result<::matgraph::Template, ::matgraph::Error> {
        library.add(&pack.material(self.name())?)
    }
}

/// A template, with its parameters looked up.
#[allow(dead_code, missing_docs, clippy::all)]
#[derive(Clone, Copy, Debug)]
pub struct Base {
    pub template: ::matgraph::Template,
    set_first: ::matgraph::Param<::matgraph::Texture>,
    set_gain: ::matgraph::Param<f32>,
    set_pulse: ::matgraph::Param<f32>,
    set_placement: ::matgraph::Param<::matgraph::UvTransform>,
    set_weights: ::matgraph::Param<&'static [f32]>,
    set_0_odd_name: ::matgraph::Param<::matgraph::Color>,
    set_doubled: ::matgraph::Param<bool>,
}

/// An instance of [`Base`].
#[allow(dead_code, missing_docs, clippy::all)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BaseInstance(::matgraph::Instance);

impl ::core::convert::From<BaseInstance> for ::matgraph::Instance {
    fn from(instance: BaseInstance) -> Self {
        instance.0
    }
}

#[allow(dead_code, missing_docs, clippy::all)]
impl Base {
    pub const NAME: &'static str = "base";

    /// Fails if the template is not one that this was written for.
    pub fn new(library: &::matgraph::Library, template: ::matgraph::Template) -> ::core::result::Result<Self, ::matgraph::Error> {
        library.state(template)?;
        ::core::result::Result::Ok(Self {
            template,
            set_first: library.param(template, "first")?,
            set_gain: library.param(template, "gain")?,
            set_pulse: library.param(template, "pulse")?,
            set_placement: library.param(template, "placement")?,
            set_weights: library.param(template, "weights")?,
            set_0_odd_name: library.param(template, "0 odd \"name\"")?,
            set_doubled: library.param(template, "doubled")?,
        })
    }

    pub fn create(library: &mut ::matgraph::Library, pack: &::matgraph::Pack) -> ::core::result::Result<Self, ::matgraph::Error> {
        let template = TemplateId::Base.create(library, pack)?;
        Self::new(library, template)
    }

    pub fn instantiate(&self, library: &mut ::matgraph::Library) -> ::core::result::Result<BaseInstance, ::matgraph::Error> {
        library.instantiate(self.template).map(BaseInstance)
    }

    pub fn set_first(&self, library: &mut ::matgraph::Library, instance: BaseInstance, value: ::matgraph::Texture) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_first, value)
    }

    pub fn set_gain(&self, library: &mut ::matgraph::Library, instance: BaseInstance, value: f32) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_gain, value)
    }

    pub fn set_pulse(&self, library: &mut ::matgraph::Library, instance: BaseInstance, value: f32) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_pulse, value)
    }

    pub fn set_placement(&self, library: &mut ::matgraph::Library, instance: BaseInstance, value: ::matgraph::UvTransform) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_placement, value)
    }

    pub fn set_weights(&self, library: &mut ::matgraph::Library, instance: BaseInstance, value: &[f32]) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_weights.shortened(), value)
    }

    pub fn set_0_odd_name(&self, library: &mut ::matgraph::Library, instance: BaseInstance, value: ::matgraph::Color) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_0_odd_name, value)
    }

    pub fn set_style(&self, library: &mut ::matgraph::Library, instance: BaseInstance, value: BaseStyle) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set_by_name(instance, "style", ["dim", "bright", "self"][value as usize])
    }

    pub fn set_doubled(&self, library: &mut ::matgraph::Library, instance: BaseInstance, value: bool) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_doubled, value)
    }
}

#[allow(dead_code, missing_docs, clippy::all)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BaseStyle {
    Dim,
    Bright,
    Self2,
}

/// A template, with its parameters looked up.
#[allow(dead_code, missing_docs, clippy::all)]
#[derive(Clone, Copy, Debug)]
pub struct Child {
    pub template: ::matgraph::Template,
    set_first: ::matgraph::Param<::matgraph::Texture>,
    set_gain: ::matgraph::Param<f32>,
    set_pulse: ::matgraph::Param<f32>,
    set_placement: ::matgraph::Param<::matgraph::UvTransform>,
    set_weights: ::matgraph::Param<&'static [f32]>,
    set_0_odd_name: ::matgraph::Param<::matgraph::Color>,
    set_doubled: ::matgraph::Param<bool>,
}

/// An instance of [`Child`].
#[allow(dead_code, missing_docs, clippy::all)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ChildInstance(::matgraph::Instance);

impl ::core::convert::From<ChildInstance> for ::matgraph::Instance {
    fn from(instance: ChildInstance) -> Self {
        instance.0
    }
}

#[allow(dead_code, missing_docs, clippy::all)]
impl Child {
    pub const NAME: &'static str = "child";

    /// Fails if the template is not one that this was written for.
    pub fn new(library: &::matgraph::Library, template: ::matgraph::Template) -> ::core::result::Result<Self, ::matgraph::Error> {
        library.state(template)?;
        ::core::result::Result::Ok(Self {
            template,
            set_first: library.param(template, "first")?,
            set_gain: library.param(template, "gain")?,
            set_pulse: library.param(template, "pulse")?,
            set_placement: library.param(template, "placement")?,
            set_weights: library.param(template, "weights")?,
            set_0_odd_name: library.param(template, "0 odd \"name\"")?,
            set_doubled: library.param(template, "doubled")?,
        })
    }

    pub fn create(library: &mut ::matgraph::Library, pack: &::matgraph::Pack) -> ::core::result::Result<Self, ::matgraph::Error> {
        let template = TemplateId::Child.create(library, pack)?;
        Self::new(library, template)
    }

    pub fn instantiate(&self, library: &mut ::matgraph::Library) -> ::core::result::Result<ChildInstance, ::matgraph::Error> {
        library.instantiate(self.template).map(ChildInstance)
    }

    pub fn set_first(&self, library: &mut ::matgraph::Library, instance: ChildInstance, value: ::matgraph::Texture) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_first, value)
    }

    pub fn set_gain(&self, library: &mut ::matgraph::Library, instance: ChildInstance, value: f32) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_gain, value)
    }

    pub fn set_pulse(&self, library: &mut ::matgraph::Library, instance: ChildInstance, value: f32) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_pulse, value)
    }

    pub fn set_placement(&self, library: &mut ::matgraph::Library, instance: ChildInstance, value: ::matgraph::UvTransform) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_placement, value)
    }

    pub fn set_weights(&self, library: &mut ::matgraph::Library, instance: ChildInstance, value: &[f32]) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_weights.shortened(), value)
    }

    pub fn set_0_odd_name(&self, library: &mut ::matgraph::Library, instance: ChildInstance, value: ::matgraph::Color) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_0_odd_name, value)
    }

    pub fn set_style(&self, library: &mut ::matgraph::Library, instance: ChildInstance, value: ChildStyle) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set_by_name(instance, "style", ["dim", "bright", "self"][value as usize])
    }

    pub fn set_doubled(&self, library: &mut ::matgraph::Library, instance: ChildInstance, value: bool) -> ::core::result::Result<(), ::matgraph::Error> {
        library.set(instance, self.set_doubled, value)
    }
}

#[allow(dead_code, missing_docs, clippy::all)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChildStyle {
    Dim,
    Bright,
    Self2,
}

/// A template, with its parameters looked up.
#[allow(dead_code, missing_docs, clippy::all)]
#[derive(Clone, Copy, Debug)]
pub struct Plain {
    pub template: ::matgraph::Template,
}

/// An instance of [`Plain`].
#[allow(dead_code, missing_docs, clippy::all)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlainInstance(::matgraph::Instance);

impl ::core::convert::From<PlainInstance> for ::matgraph::Instance {
    fn from(instance: PlainInstance) -> Self {
        instance.0
    }
}

#[allow(dead_code, missing_docs, clippy::all)]
impl Plain {
    pub const NAME: &'static str = "plain";

    /// Fails if the template is not one that this was written for.
    pub fn new(library: &::matgraph::Library, template: ::matgraph::Template) -> ::core::result::Result<Self, ::matgraph::Error> {
        library.state(template)?;
        ::core::result::Result::Ok(Self {
            template,
        })
    }

    pub fn create(library: &mut ::matgraph::Library, pack: &::matgraph::Pack) -> ::core::result::Result<Self, ::matgraph::Error> {
        let template = TemplateId::Plain.create(library, pack)?;
        Self::new(library, template)
    }

    pub fn instantiate(&self, library: &mut ::matgraph::Library) -> ::core::result::Result<PlainInstance, ::matgraph::Error> {
        library.instantiate(self.template).map(PlainInstance)
    }
}
