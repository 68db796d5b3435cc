# What R gives on the athletes' table: Rscript from_r.R > from_r.txt, in this folder. It needs logistf and brglm2.
athletes <- read.csv("../../../numeric/tables/ais.csv", stringsAsFactors = TRUE)
athletes$male <- athletes$sex == "m"
three <- droplevels(subset(athletes, sport %in% c("B_Ball", "Row", "T_400m")))
three$high <- factor(ifelse(three$wcc > 7, "yes", "no"))
say <- function(name, values) cat(name, sprintf("%.12g", values), "\n")
tight <- glm.control(1e-14, 200)

# confint interpolates, so the ends are found here, with each coefficient in turn held by an offset.
profiled <- function(fit) {
  X <- model.matrix(fit)
  sapply(seq_len(ncol(X)), function(j) {
    rise <- function(value) {
      held <- glm.fit(X[, -j, drop = FALSE], fit$y, fit$prior.weights, family = binomial(), control = tight,
                      offset = value * X[, j] + if (is.null(fit$offset)) 0 else fit$offset)
      held$deviance - fit$deviance - qchisq(0.95, 1)
    }
    sapply(c(-3.5, 3.5), function(side) uniroot(rise, coef(fit)[j] + c(0, side) * sqrt(vcov(fit)[j, j]), tol = 1e-13)$root)
  })
}
report <- function(name, fit) {
  say(paste0(name, ".coef"), coef(fit))
  say(paste0(name, ".std_errors"), sqrt(diag(vcov(update(fit, start = coef(fit))))))
  say(paste0(name, ".criteria"), c(deviance(fit), AIC(fit), BIC(fit)))
  say(paste0(name, ".profile"), profiled(fit))
}
report("plain", glm(male ~ ferr + lbm, binomial, athletes, control = tight))
report("offset", glm(male ~ ferr + offset(lbm / 4), binomial, athletes, control = tight))
report("slopes", glm(male ~ sport + ferr:sport, binomial, three, control = tight))
report("crossed", glm(male ~ ferr + high + sport + high:sport, binomial, three, control = tight))
groups <- aggregate(cbind(male, trials = 1, ht) ~ sport, athletes, sum)
report("trials", glm(cbind(male, trials - male) ~ I(ht / trials), binomial, groups, control = tight))

firth <- logistf::logistf(male ~ lbm + sport, athletes,
  control = logistf::logistf.control(maxit = 1000, lconv = 1e-13, gconv = 1e-11, xconv = 1e-11),
  plcontrol = logistf::logistpl.control(maxit = 5000, lconv = 1e-12, xconv = 1e-11))
say("firth.coef", coef(firth))
say("firth.profile", rbind(firth$ci.lower, firth$ci.upper))
say("firth.loss", -firth$loglik["full"])
reduced <- glm(male ~ lbm + sport, binomial, athletes, method = brglm2::brglmFit, type = "MPL_Jeffreys",
               start = coef(firth), epsilon = 1e-12, maxit = 1000)
say("firth.std_errors", sqrt(diag(vcov(reduced))))
